// Saving a net's weights in the format that the file's name promises.
#pragma once

#include <string>

#include "io/atomic_file.hpp"

namespace caffe {

class NetParameter;

enum class WeightsFormat { kCaffemodel, kHdf5, kNpz, kSafetensors };

// That of .caffemodel, .h5, .hdf5, .npz or .safetensors, and `otherwise` for an unknown extension.
// Throws for that of a known format which holds no weights, such as .onnx.
WeightsFormat WeightsFormatOf(const std::string& path,
                              WeightsFormat otherwise = WeightsFormat::kCaffemodel);

// Atomic. `net` is as Net::ToProto gives it. The keys of an .npz or a .safetensors file are
// LAYER.I, and these two leave out the names of classes. Throws if the format cannot hold something
// that the net's results depend on.
void WriteWeights(const NetParameter& net, const std::string& path,
                  IfExists if_exists = IfExists::kReplace);

}  // namespace caffe
