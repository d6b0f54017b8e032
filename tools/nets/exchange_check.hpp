// Verifying a conversion: both models run on one sample, which is --input or else random. The
// checks print each output's difference, and throw if one is too large.
#pragma once

#include <string>
#include <vector>

#include "framework/net.hpp"

namespace caffe {

// Whether --check or --input asks for one.
bool ChecksConversion();

// In the next two, the ONNX model is run by ONNX Runtime, in the interpreter of --python.

// Compares `blobs` of `net`, which was built from `definition`, with the file's outputs in order.
void CheckExport(const NetParameter& definition, Net<float>* net,
                 const std::vector<std::string>& blobs, const std::string& onnx_path);

// Compares the model in the file with `imported`, which includes its weights.
void CheckImport(const std::string& onnx_path, const NetParameter& imported);

// Compares the outputs of `net` with those of `converted`, which includes its weights.
void CheckAgainstNet(const NetParameter& definition, Net<float>* net, NetParameter converted);

}  // namespace caffe
