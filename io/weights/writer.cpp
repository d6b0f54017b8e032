#include "io/weights/writer.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/check.hpp"
#include "io/arrays/npz.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/safetensors.hpp"
#include "io/weights/weights.hpp"
#include "proto/caffe.pb.h"

namespace caffe {
namespace {

// The layers that have weights, for a format that files plain arrays under their layers' names.
std::vector<LayerWeights> PlainWeightsOf(const NetParameter& net) {
  std::vector<LayerWeights> layers;
  std::set<std::string> names;
  const auto is_quantized = [](const Tensor& blob) { return blob.quantization() != nullptr; };
  for (LayerWeights& layer : WeightsOf(net)) {
    if (layer.blobs.empty()) {
      continue;
    }
    DOPPIO_REQUIRE(std::none_of(layer.blobs.begin(), layer.blobs.end(), is_quantized),
                   "this format cannot hold the int8 scales of layer {:?}. Save a .caffemodel.",
                   layer.name);
    DOPPIO_REQUIRE(names.insert(layer.name).second,
                   "this format cannot hold two layers named {:?}. Save a .caffemodel.",
                   layer.name);
    layers.push_back(std::move(layer));
  }
  return layers;
}

std::map<std::string, Tensor> ArraysOf(const NetParameter& net) {
  std::map<std::string, Tensor> arrays;
  for (const LayerWeights& layer : PlainWeightsOf(net)) {
    DOPPIO_REQUIRE(layer.diffs.empty(), "this format cannot hold diffs. Save a .caffemodel.");
    DOPPIO_REQUIRE(!layer.fcn_crop,
                   "this format cannot say that the weights are from the old FCN fork. Save a "
                   ".caffemodel, or add `fcn_crop: true` to the net.");
    for (size_t i = 0; i < layer.blobs.size(); ++i) {
      arrays[fmt::format("{}.{}", layer.name, i)] = layer.blobs[i];
    }
  }
  return arrays;
}

}  // namespace

void WriteWeights(const NetParameter& net, const std::string& path, IfExists if_exists) {
  switch (WeightsFormatOf(path)) {
    case WeightsFormat::kCaffemodel:
      WriteBinaryProto(net, path, if_exists);
      break;
    case WeightsFormat::kHdf5:
      WriteHdf5Weights(path, At(path, [&] { return PlainWeightsOf(net); }), net, if_exists);
      break;
    case WeightsFormat::kNpz:
      WriteNpz(path, At(path, [&] { return ArraysOf(net); }), if_exists);
      break;
    case WeightsFormat::kSafetensors:
      WriteSafetensors(path, At(path, [&] { return ArraysOf(net); }), if_exists);
      break;
  }
}

}  // namespace caffe
