#pragma once

#include <string>

namespace caffe {

enum class WeightsFormat { kCaffemodel, kHdf5, kNpz, kSafetensors };

// That of .caffemodel, .h5, .hdf5, .npz or .safetensors, and `otherwise` for an unknown extension.
// Throws for that of another format that Doppio writes, such as .onnx.
WeightsFormat WeightsFormatOf(const std::string& path,
                              WeightsFormat otherwise = WeightsFormat::kCaffemodel);

}  // namespace caffe
