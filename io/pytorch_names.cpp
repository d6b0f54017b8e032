#include "io/pytorch_names.hpp"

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

bool IsWholeNumber(const std::string& text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

std::map<std::string, Tensor> WithBlobIndices(const std::map<std::string, Tensor>& arrays) {
  static const std::set<std::string> kParts = {"weight",      "bias",           "running_mean",
                                               "running_var", "in_proj_weight", "in_proj_bias"};
  std::map<std::string, Tensor> indexed;
  const auto add = [&](const std::string& key, const Tensor& array) {
    DOPPIO_REQUIRE(indexed.emplace(key, array).second,
                   "two of its arrays are the blob {:?}. Name a layer's arrays by index, or as "
                   "PyTorch does, but not both ways.",
                   key);
  };
  std::map<std::string, TorchModule> modules;
  for (const auto& [key, array] : arrays) {
    const size_t dot = key.rfind('.');
    const std::string part = dot == std::string::npos ? "" : key.substr(dot + 1);
    if (kParts.count(part) > 0) {
      modules[key.substr(0, dot)][part] = array;
    } else if (part != "num_batches_tracked") {
      add(IsWholeNumber(part) ? key : key + ".0", array);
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
