#include "tools/nets/random_inputs.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "framework/layer_kinds.hpp"
#include "kernels/sampling.hpp"

namespace caffe {
namespace {

// What a blob's values end up as, perhaps through layers that have no weights.
struct BlobUses {
  bool as_index = false;  // A bottom that allows no gradient.
  bool as_real = false;   // Any other bottom of a layer with weights.
  int64_t choices = 0;    // How many values the index has, where a layer says so.
};

template <typename Dtype>
vector<BlobUses> FindUses(const Net<Dtype>& net) {
  vector<BlobUses> uses(net.blobs().size());
  for (int i = net.layers().size() - 1; i >= 0; --i) {
    Layer<Dtype>& layer = *net.layers()[i];
    BlobUses passed;
    passed.choices = IsKind(layer.layer_param(), LayerKind::kFanOut) ? INT64_MAX : 0;
    for (const int top : net.top_ids(i)) {
      passed.as_index |= uses[top].as_index;
      passed.as_real |= uses[top].as_real;
      passed.choices = std::min(passed.choices, uses[top].choices);
    }
    // Such a layer reads real values, though it has no gradient.
    const bool ranks = IsKind(layer.layer_param(), LayerKind::kGivesIndices);
    if (ranks || !layer.blobs().empty()) {
      passed = {false, true};
    }
    const BlobUses index = {true, false, layer.layer_param().embed_param().input_dim()};
    for (size_t j = 0; j < net.bottom_ids(i).size(); ++j) {
      uses[net.bottom_ids(i)[j]] = ranks || layer.AllowForceBackward(j) ? passed : index;
    }
  }
  return uses;
}

template <typename Dtype>
void FillAtRandom(BlobUses uses, double low, double high, const Random& stream, Blob<Dtype>* blob) {
  constexpr ElementType kType = ElementTypeOf<Dtype>();
  const Context& context = Caffe::context(kType);
  if (!uses.as_index) {
    blob->set_data(kernels::SampleUniform(context, blob->dims(), kType, low, high, stream));
  } else if (uses.as_real) {
    blob->set_data(kernels::Drop(context, context.Full(blob->dims(), kType, 1), 0.5, 1, stream));
  } else if (uses.choices > 0) {
    Random draws = stream;
    vector<Dtype> indices(blob->dims().count());
    std::generate(indices.begin(), indices.end(), [&] { return draws.Below(uses.choices); });
    blob->set_data(Tensor::FromVector(blob->dims(), indices));
  }
}

template <typename Dtype>
void FillInput(int id, BlobUses uses, double low, double high, Net<Dtype>* net) {
  Blob<Dtype>* const blob = net->blobs()[id].get();
  At(fmt::format("the input \"{}\" of {}", net->blob_names()[id], blob->dims()),
     [&] { FillAtRandom(uses, low, high, net->random().Fork(), blob); });
}

}  // namespace

template <typename Dtype>
void FillInputsAtRandom(Net<Dtype>* net, double low, double high) {
  const vector<BlobUses> uses = FindUses(*net);
  for (const int id : net->input_blob_indices()) {
    FillInput(id, uses[id], low, high, net);
  }
}

template void FillInputsAtRandom(Net<float>*, double, double);
template void FillInputsAtRandom(Net<double>*, double, double);

}  // namespace caffe
