#pragma once

#include <glog/logging.h>

#include "base/error.hpp"

namespace caffe {

// For those of Caffe's functions that return a bool: runs `action`, and logs an Error from it.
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
