// The activation functions of RNN, GRU and LSTM.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "layers/operators/node.hpp"

namespace caffe::operators {

struct Activation {
  std::string name;
  std::function<Value(Value)> apply;
};

// The activations of each direction, with their activation_alpha and activation_beta. Each
// direction has as many as there are `defaults`.
std::vector<std::vector<Activation>> ActivationsOf(const Attributes& node, int directions,
                                                   const std::vector<std::string>& defaults);

}  // namespace caffe::operators
