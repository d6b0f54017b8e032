#pragma once

#include <glog/logging.h>

#include "base/error.hpp"

namespace caffe {

// For Caffe's functions that return a bool: runs `action`, and logs any Error that it throws.
template <typename Action>
bool Succeeds(Action action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    LOG(ERROR) << error.what();
    return false;
  }
}

}  // namespace caffe
