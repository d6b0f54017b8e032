#include "exchange/export/size_trials.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"

namespace caffe::to_onnx {

SizeTrials::SizeTrials(Net<float>* net, Outlines* outlines) : net_(*net), outlines_(*outlines) {
  for (const auto& blob : net->blobs()) {
    shapes_.push_back(blob->dims());
  }
}

bool SizeTrials::Accepts(const InputAxes& axes, int64_t growth, const InputAxes& others,
                         int64_t other_growth) {
  std::map<int, Shape> inputs;
  for (const int id : net_.input_blob_indices()) {
    inputs[id] = shapes_[id];
  }
  for (const auto& [id, axis] : axes) {
    inputs[id][axis] += growth;
  }
  for (const auto& [id, axis] : others) {
    inputs[id][axis] += other_growth;
  }
  try {
    for (const auto& [id, shape] : inputs) {
      if (net_.blobs()[id]->dims() != shape) {
        net_.blobs()[id]->Resize(shape);
      }
    }
    net_.Reshape();
  } catch (const Error&) {
    return false;
  }
  for (size_t id = 0; id < shapes_.size(); ++id) {
    const Blob<float>& blob = *net_.blobs()[id];
    if (outlines_.blobs[id].is_foreseen && (blob.shape_knowledge() == ShapeKnowledge::kNothing ||
                                            blob.dims().rank() != shapes_[id].rank())) {
      return false;
    }
  }
  return true;
}

// Twice the size keeps a multiple one, and one less suits the nets that want 8 n + 1. Half is for a
// sequence that is as long as its table of positions. A size of 1 proves nothing, as it broadcasts.
std::optional<int64_t> SizeTrials::LargeGrowth(const InputAxes& axes) {
  const int64_t present = size(axes[0]);
  const int64_t least = std::clamp<int64_t>(present, 1, INT32_MAX);
  for (const int64_t other : {2 * least, 2 * least - 1, 3 * least, least / 2}) {
    if (other > 1 && other != present && Accepts(axes, other - present)) {
      return other - present;
    }
  }
  return std::nullopt;
}

bool SizeTrials::ChangedResults() const {
  const std::set<int> inputs(net_.input_blob_indices().begin(), net_.input_blob_indices().end());
  const std::set<int> outputs(net_.output_blob_indices().begin(), net_.output_blob_indices().end());
  for (int id = 0; id < static_cast<int>(shapes_.size()); ++id) {
    const Blob<float>& blob = *net_.blobs()[id];
    if (outlines_.blobs[id].is_foreseen && blob.dims() != shapes_[id] &&
        (outputs.count(id) > 0 || (inputs.count(id) == 0 && !IsInteger(blob.type())))) {
      return true;
    }
  }
  return false;
}

// One trial may leave a size as it was: one after a long stride, or that a slice limits, or that is
// a remainder. So the extremes and the neighbours are tried too.
void SizeTrials::AddDimension(const InputAxes& axes, int64_t growth, const std::string& name) {
  constexpr int64_t kManyStrides = 64 * 21;
  const Dimensions dimension = Dimensions{1} << outlines_.dimension_names.size();
  outlines_.dimension_names.push_back(name);
  const int64_t present = size(axes[0]);
  for (const int64_t each : std::set<int64_t>{growth, 1, 1 - present, -present / 2, kManyStrides}) {
    if (each != 0 && Accepts(axes, each)) {
      NoteChanges(present, each, dimension);
    }
  }
}

void SizeTrials::NoteChanges(int64_t size, int64_t growth, Dimensions dimension) {
  for (size_t id = 0; id < shapes_.size(); ++id) {
    BlobOutline& outline = outlines_.blobs[id];
    const Shape& before = shapes_[id];
    const Shape& after = net_.blobs()[id]->dims();
    for (int axis = 0; outline.is_foreseen && axis < before.rank(); ++axis) {
      if (after[axis] != before[axis]) {
        outline.sizes[axis].follows |= dimension;
      }
      if (before[axis] != size || after[axis] != size + growth) {
        outline.sizes[axis].differs |= dimension;
      }
    }
  }
}

}  // namespace caffe::to_onnx
