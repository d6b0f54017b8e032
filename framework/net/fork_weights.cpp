#include "framework/net/fork_weights.hpp"

#include <algorithm>
#include <functional>

#include "base/check.hpp"
#include "framework/definition/describe.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {
namespace {

// The net's layer for `source`, if that is a `type` with so many weights; or else null.
template <typename Dtype>
const LayerParameter* LayerFor(const Net<Dtype>& net, const LayerWeights& source, const char* type,
                               size_t weights) {
  if (!net.has_layer(source.name)) {
    return nullptr;
  }
  Layer<Dtype>& layer = *net.layer_by_name(source.name);
  const bool fits = layer.layer_param().type() == type && layer.blobs().size() == weights;
  return fits ? &layer.layer_param() : nullptr;
}

bool HasBlobs(const LayerWeights& source, size_t count) {
  return source.blobs.size() == count &&
         std::all_of(source.blobs.begin(), source.blobs.end(), std::mem_fn(&Tensor::defined));
}

}  // namespace

template <typename Dtype>
void JoinScalesToBatchNorms(const Net<Dtype>& net, vector<LayerWeights>* sources) {
  for (size_t i = 0; i + 1 < sources->size(); ++i) {
    LayerWeights& norm = (*sources)[i];
    LayerWeights& scale = (*sources)[i + 1];
    if (!HasBlobs(norm, 3) || norm.blobs[2].count() != 1 || !HasBlobs(scale, 2) ||
        scale.type != "Scale" || net.has_layer(scale.name) ||
        LayerFor(net, norm, "BatchNorm", 5) == nullptr) {
      continue;
    }
    // Caffe stores sums and their total weight, and NVCaffe averages.
    const double total = norm.blobs[2].Item();
    const auto average = [&](const Tensor& sums) {
      return kernels::Scaled(ReferenceContext(), sums.To(ElementType::kFloat64),
                             total == 0 ? 1 : 1 / total);
    };
    norm.blobs = {average(norm.blobs[0]), average(norm.blobs[1]),
                  Tensor::Full({1}, ElementType::kFloat32, total == 0 ? 0 : 1), scale.blobs[0],
                  scale.blobs[1]};
    scale.blobs.clear();
  }
}

template <typename Dtype>
void FitNormalizeFactors(const Net<Dtype>& net, const string& source_name,
                         vector<LayerWeights>* sources) {
  for (LayerWeights& source : *sources) {
    const LayerParameter* const with_factor = LayerFor(net, source, "Normalize", 1);
    // An HDF5 file also lists no blob for a layer that shares another's, which takes a `param`.
    if (source.blobs.empty() && with_factor != nullptr && !with_factor->has_norm_param() &&
        with_factor->param().empty()) {
      source.blobs = {Tensor::Full({}, ElementType::kFloat32, 1)};
    }
    const LayerParameter* const layer =
        HasBlobs(source, 1) ? LayerFor(net, source, "Normalize", 0) : nullptr;
    if (layer != nullptr) {
      InLayer(*layer, [&] {
        Fail(
            "{} has factors for it, as SSD's Normalize has, but the layer has none. Give it "
            "`norm_param {{}}`, and no normalize_param.",
            source_name);
      });
    }
  }
}

template void JoinScalesToBatchNorms(const Net<float>&, vector<LayerWeights>*);
template void JoinScalesToBatchNorms(const Net<double>&, vector<LayerWeights>*);
template void FitNormalizeFactors(const Net<float>&, const string&, vector<LayerWeights>*);
template void FitNormalizeFactors(const Net<double>&, const string&, vector<LayerWeights>*);

}  // namespace caffe
