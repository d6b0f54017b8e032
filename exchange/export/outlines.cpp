#include "exchange/export/outlines.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "exchange/export/graph_writer.hpp"

namespace caffe::to_onnx {
namespace {

bool RunsOn(double number, Net<float>* net) {
  try {
    for (Blob<float>* input : net->input_blobs()) {
      input->set_data(Tensor::Full(input->dims(), input->type(), number));
    }
    net->Forward();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// The items that Filter lets through, in every blob after it, and the rows of DetectionOutput.
void FreeCountsOfItems(const Net<float>& net, Outlines* outlines) {
  std::vector<bool> filtered(net.blobs().size());
  for (size_t layer = 0; layer < net.layers().size(); ++layer) {
    const std::string& type = net.layers()[layer]->layer_param().type();
    const std::vector<int>& bottoms = net.bottom_ids(layer);
    const bool follows_filter =
        std::any_of(bottoms.begin(), bottoms.end(), [&](int id) { return filtered[id]; });
    for (const int top : net.top_ids(layer)) {
      std::vector<SizeOutline>& sizes = outlines->blobs[top].sizes;
      filtered[top] = (type == "Filter" || follows_filter) && !sizes.empty();
      if (filtered[top]) {
        sizes[0].present = kFree;
      } else if (type == "DetectionOutput" && !sizes.empty()) {
        sizes[2].present = kFree;
      }
    }
  }
}

}  // namespace

std::optional<Shape> Outlines::ShapeOf(int blob, Dimensions free) const {
  if (!blobs[blob].type) {
    return std::nullopt;
  }
  Shape shape;
  for (const SizeOutline& size : blobs[blob].sizes) {
    shape.Append((size.follows & free) != 0 ? kFree : size.present);
  }
  return shape;
}

std::string Outlines::NameOfSize(int blob, int axis, Dimensions free) const {
  const SizeOutline& size = blobs[blob].sizes[axis];
  for (size_t i = 0; i < dimension_names.size() && size.present != kFree; ++i) {
    const Dimensions one = Dimensions{1} << i;
    if ((size.follows & free) == one && (size.differs & one) == 0) {
      return dimension_names[i];
    }
  }
  return "";
}

Outlines OutlinesOf(Net<float>* net) {
  Outlines outlines;
  bool all_foreseen = true;
  for (const auto& blob : net->blobs()) {
    const bool is_foreseen = blob->shape_knowledge() != ShapeKnowledge::kNothing;
    outlines.blobs.emplace_back().is_foreseen = is_foreseen;
    all_foreseen = all_foreseen && is_foreseen;
  }
  const bool has_run = !all_foreseen && (RunsOn(1, net) || RunsOn(0, net));
  for (size_t id = 0; id < outlines.blobs.size(); ++id) {
    BlobOutline& outline = outlines.blobs[id];
    if (outline.is_foreseen || has_run) {
      outline.type = net->blobs()[id]->type();
      for (const int64_t size : net->blobs()[id]->dims()) {
        outline.sizes.push_back({outline.is_foreseen ? size : kFree});
      }
    }
  }
  FreeCountsOfItems(*net, &outlines);
  return outlines;
}

}  // namespace caffe::to_onnx
