#include "models/checkpoint.hpp"

#include <filesystem>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/file_kind.hpp"
#include "io/weights/shards.hpp"
#include "models/config.hpp"

namespace caffe {
namespace {

// The usual names come first, as a folder may hold variants beside them.
std::string SafetensorsIn(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const char* name : {"model.safetensors", "model.safetensors.index.json"}) {
    if (std::filesystem::exists(folder / name, ignored)) {
      return folder / name;
    }
  }
  return folder;
}

[[noreturn]] void FailWithoutSafetensors(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const char* name : {"pytorch_model.bin", "pytorch_model.bin.index.json"}) {
    DOPPIO_REQUIRE(!std::filesystem::exists(folder / name, ignored),
                   "{}: its weights are only in {}, a pickle that takes PyTorch to read. Save the "
                   "model again as model.safetensors, or export it to ONNX.",
                   folder.string(), name);
  }
  Fail("{}: this folder has a config.json, but no model.safetensors.", folder.string());
}

// Early BERT checkpoints have TensorFlow's names for a LayerNorm's arrays.
std::string InTodaysSpelling(const std::string& name) {
  for (const auto& [old, now] : {std::pair("LayerNorm.gamma", "LayerNorm.weight"),
                                 std::pair("LayerNorm.beta", "LayerNorm.bias")}) {
    if (const size_t start = name.rfind(old); start != std::string::npos) {
      return name.substr(0, start) + now;
    }
  }
  return name;
}

}  // namespace

Checkpoint::Checkpoint(const std::string& folder, const std::string& prefix) {
  const std::string path = SafetensorsIn(folder);
  Shards shards = ReadShards(path);
  if (shards.files.empty() && path != folder) {
    FailOnKind(path, KindOfFile(path), "safetensors");
  }
  if (shards.files.empty()) {
    FailWithoutSafetensors(folder);
  }
  file_ = shards.files[0];
  for (auto& [name, array] : shards.arrays) {
    const size_t start = name.rfind(prefix, 0) == 0 ? prefix.size() : 0;
    arrays_[InTodaysSpelling(name.substr(start))] = std::move(array);
  }
}

bool Checkpoint::Has(const std::string& name) const {
  // '/' follows '.', so the two bounds enclose the module.
  return arrays_.count(name) > 0 ||
         arrays_.lower_bound(name + ".") != arrays_.lower_bound(name + "/");
}

Tensor Checkpoint::Take(const std::string& name, int rank) {
  const auto entry = arrays_.extract(name);
  DOPPIO_REQUIRE(!entry.empty(), "{}: it has no array \"{}\", which its config.json calls for.",
                 file_, name);
  const Tensor& array = entry.mapped();
  DOPPIO_REQUIRE(array.rank() == rank && array.count() > 0,
                 "{}: the array \"{}\" is {}, but must have {} axes, none of them empty.", file_,
                 name, array.shape(), rank);
  DOPPIO_REQUIRE(!IsInteger(array.type()),
                 "{}: the array \"{}\" holds {}. Use the model from before it was quantized.",
                 file_, name, NameOf(array.type()));
  return array.To(ElementType::kFloat32);
}

void Checkpoint::Leave(const std::string& name) {
  arrays_.erase(name);
  arrays_.erase(arrays_.lower_bound(name + "."), arrays_.lower_bound(name + "/"));
}

void Checkpoint::RequireNoneRemain() const {
  DOPPIO_REQUIRE(arrays_.empty(),
                 "{}: Doppio's net for this config.json has no place for the array {:?}{}. {}",
                 file_, arrays_.begin()->first,
                 arrays_.size() == 1 ? "" : " and " + Counted(arrays_.size() - 1, "other"),
                 kExportToOnnxAdvice);
}

}  // namespace caffe
