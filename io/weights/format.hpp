#pragma once

#include <string>

namespace caffe {

enum class WeightsFormat { kCaffemodel, kHdf5, kNpz, kSafetensors };

// The format for the extension .caffemodel, .h5, .hdf5, .npz or .safetensors, or `otherwise` for an
// unknown one. Throws for the extension of another format that Doppio writes, such as .onnx.
WeightsFormat WeightsFormatOf(const std::string& path,
                              WeightsFormat otherwise = WeightsFormat::kCaffemodel);

}  // namespace caffe
