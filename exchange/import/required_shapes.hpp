// Which sizes of its inputs an imported net depends on. They are found by trial: the model is
// imported for other sizes, and the layers are compared.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/function_ref.hpp"
#include "exchange/import/inputs.hpp"

namespace caffe::from_onnx {

// The layers for such inputs, as text. Throws if there can be none.
using Outliner = FunctionRef<std::string(const std::vector<ModelInput>&)>;

// By input, with 0 for a size that is free. An input with only free sizes is left out. `outline` is
// that of `inputs` themselves.
std::map<std::string, Shape> RequiredShapes(const std::vector<ModelInput>& inputs,
                                            const std::string& outline, Outliner outline_for);

}  // namespace caffe::from_onnx
