#pragma once

#include <memory>

#include "framework/net.hpp"

namespace caffe::python {

// A net as Python holds it.
struct NetHandle {
  explicit NetHandle(shared_ptr<Net<float>> held);

  shared_ptr<Net<float>> net;
  vector<std::shared_ptr<Net<float>::Callback>> callbacks;
};

}  // namespace caffe::python
