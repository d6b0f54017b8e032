// The arrays of a PyTorch checkpoint. Each must be either used or explicitly skipped.
#pragma once

#include <map>
#include <string>

#include "base/tensor.hpp"

namespace caffe {

// A copy shares the arrays' memory, but tracks separately which ones have been used.
class Checkpoint {
 public:
  // Reads the safetensors of `folder`. Strips from the names `prefix`, such as "bert.", which the
  // transformers library adds in a model that has a head.
  Checkpoint(const std::string& folder, const std::string& prefix);

  // Whether any array that has not been taken is named `name`, or belongs to that module.
  bool Has(const std::string& name) const;
  // In float32. Throws if there is no such array, or it has another number of axes.
  Tensor Take(const std::string& name, int rank);
  // Skips an array or a module that the net does not need, if it exists.
  void Leave(const std::string& name);
  // Throws if any array was not passed to Take or Leave: the model has parts that the net lacks.
  void RequireNoneRemain() const;

 private:
  std::string file_;
  std::map<std::string, Tensor> arrays_;
};

}  // namespace caffe
