#include "io/weights/format.hpp"

#include <map>
#include <optional>

#include "base/check.hpp"
#include "io/file_kind.hpp"

namespace caffe {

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
  const std::string extension = ExtensionOf(path);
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

}  // namespace caffe
