#include "io/weights_writer.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "base/check.hpp"
#include "io/binary_proto.hpp"
#include "io/npz.hpp"
#include "io/safetensors.hpp"
#include "io/weights.hpp"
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

WeightsFormat WeightsFormatOf(const std::string& path, WeightsFormat otherwise) {
  static const std::map<std::string, std::optional<WeightsFormat>> kFormats = {
      {".caffemodel", WeightsFormat::kCaffemodel},
      {".h5", WeightsFormat::kHdf5},
      {".hdf5", WeightsFormat::kHdf5},
      {".npz", WeightsFormat::kNpz},
      {".safetensors", WeightsFormat::kSafetensors},
      {".json", std::nullopt},
      {".npy", std::nullopt},
      {".onnx", std::nullopt},
      {".prototxt", std::nullopt},
      {".solverstate", std::nullopt},
  };
  std::string extension = std::filesystem::path(path).extension();
  std::transform(extension.begin(), extension.end(), extension.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  const auto known = kFormats.find(extension);
  if (known == kFormats.end()) {
    return otherwise;
  }
  DOPPIO_REQUIRE(known->second,
                 "{}: weights cannot be saved as {}. End the name in .caffemodel, .h5, .npz or "
                 ".safetensors.",
                 path, extension);
  return *known->second;
}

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
