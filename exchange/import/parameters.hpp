// PyTorch's exporters merge parameters that are equal, and copy those that they transpose. This
// gives each parameter one constant again.
#pragma once

#include "exchange/import/model.hpp"

namespace caffe::from_onnx {

// For a model from PyTorch. An Identity that gives a constant a parameter's name becomes a constant
// of its own. A matrix with an exporter-generated name that equals another one transposed becomes a
// Transpose of that one, as when an embedding is tied to the output projection.
void RestoreParameters(Model* model);

}  // namespace caffe::from_onnx
