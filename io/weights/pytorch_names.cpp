#include "io/weights/pytorch_names.hpp"

#include <set>
#include <vector>

#include "base/check.hpp"

namespace caffe {
namespace {

// A module's arrays, by the last part of their keys.
using TorchModule = std::map<std::string, Tensor>;

std::vector<Tensor> BlobsOfModule(const TorchModule& module) {
  DOPPIO_REQUIRE(module.count("running_mean") == module.count("running_var"),
                 "it has only one of running_mean and running_var.");
  std::vector<Tensor> blobs;
  if (module.count("running_mean") > 0) {
    blobs = {module.at("running_mean"), module.at("running_var"),
             Tensor::Full({1}, ElementType::kFloat32, 1)};
  }
  for (const char* part : {"in_proj_weight", "in_proj_bias", "weight", "bias"}) {
    if (module.count(part) > 0) {
      blobs.push_back(module.at(part));
    }
  }
  return blobs;
}

// A MultiheadAttention's last projection is a module inside it, but part of the same layer.
void MergeProjections(std::map<std::string, TorchModule>* modules) {
  for (auto& [name, module] : *modules) {
    const auto inner = modules->find(name + ".out_proj");
    if (module.count("in_proj_weight") > 0 && inner != modules->end()) {
      module.merge(inner->second);
    }
  }
}

// Moves the scales and the zero points of each quantised weight into it.
void AttachScales(std::map<std::string, Tensor>* arrays) {
  for (auto& [key, weight] : *arrays) {
    const std::string scale_key = key + "_scale";
    const std::string zero_key = key + "_zero_point";
    const bool has_zero = arrays->count(zero_key) > 0;
    if (arrays->count(scale_key) == 0 || !(weight.type() == ElementType::kInt8 ||
                                           (weight.type() == ElementType::kUint8 && has_zero))) {
      continue;
    }
    const Tensor scales = arrays->extract(scale_key).mapped();
    const std::vector<int32_t> zero_points =
        has_zero ? arrays->extract(zero_key).mapped().ToVector<int32_t>() : std::vector<int32_t>();
    weight = At(fmt::format("the array {:?}", key), [&, &integers = weight] {
      DOPPIO_REQUIRE(scales.count() == 1 || scales.size(0) == scales.count(),
                     "its scales are {}. Give one, or one for each output, or save it as F32.",
                     scales.shape());
      return integers.WithQuantization({scales.ToVector<float>(), zero_points, 0});
    });
  }
}

}  // namespace

bool HasBlobIndex(const std::string& key) {
  const size_t dot = key.find_last_not_of("0123456789");
  return dot != std::string::npos && dot + 1 < key.size() && key[dot] == '.';
}

std::map<std::string, Tensor> WithBlobIndices(std::map<std::string, Tensor> arrays) {
  static const std::set<std::string> kParts = {"weight",      "bias",           "running_mean",
                                               "running_var", "in_proj_weight", "in_proj_bias"};
  std::map<std::string, Tensor> indexed;
  const auto add = [&](const std::string& key, const Tensor& array) {
    DOPPIO_REQUIRE(indexed.emplace(key, array).second,
                   "two of its arrays are the blob {:?}. Name a layer's arrays by index, or as "
                   "PyTorch does, but not both ways.",
                   key);
  };
  AttachScales(&arrays);
  std::map<std::string, TorchModule> modules;
  for (const auto& [key, array] : arrays) {
    const size_t dot = key.rfind('.');
    const std::string part = dot == std::string::npos ? "" : key.substr(dot + 1);
    if (kParts.count(part) > 0) {
      modules[key.substr(0, dot)][part] = array;
    } else if (part != "num_batches_tracked") {
      add(HasBlobIndex(key) ? key : key + ".0", array);
    }
  }
  MergeProjections(&modules);
  for (const auto& module : modules) {
    const std::vector<Tensor> blobs =
        At(fmt::format("layer {:?}", module.first), [&] { return BlobsOfModule(module.second); });
    for (size_t i = 0; i < blobs.size(); ++i) {
      add(fmt::format("{}.{}", module.first, i), blobs[i]);
    }
  }
  return indexed;
}

}  // namespace caffe
