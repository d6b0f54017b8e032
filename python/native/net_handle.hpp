#pragma once

#include <cstdint>
#include <memory>

#include "framework/net.hpp"

namespace caffe::python {

// A net as Python holds it.
struct NetHandle {
  explicit NetHandle(shared_ptr<Net<float>> held);
  static NetHandle Build(NetParameter definition);

  shared_ptr<Net<float>> net;
  vector<std::shared_ptr<Net<float>::Callback>> callbacks;
  bool forces_backward = false;  // As its definition asked.
  vector<int64_t> nanoseconds;   // That each layer's kernels took in the last pass.
};

}  // namespace caffe::python
