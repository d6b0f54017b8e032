// The arrays of a PyTorch model, each of which has to be accounted for.
#pragma once

#include <map>
#include <string>

#include "base/tensor.hpp"

namespace caffe {

// A copy shares the arrays' memory, and keeps its own account.
class Checkpoint {
 public:
  // Reads the safetensors of `folder`. Names lose `prefix`, such as "bert.", which transformers
  // puts before those of a model that has a head.
  Checkpoint(const std::string& folder, const std::string& prefix);

  // Whether any array that has not been taken is named `name`, or belongs to that module.
  bool Has(const std::string& name) const;
  // In float32. Throws if there is no such array, or it has another number of axes.
  Tensor Take(const std::string& name, int rank);
  // Strikes off an array or a module that the net does without, if there is one.
  void Leave(const std::string& name);
  // Throws if any array was neither taken nor left: the model then has parts that the net lacks.
  void RequireNoneRemain() const;

 private:
  std::string file_;
  std::map<std::string, Tensor> arrays_;
};

}  // namespace caffe
