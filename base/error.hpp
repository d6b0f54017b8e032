#pragma once

#include <stdexcept>

namespace caffe {

// What the library throws. The message is whole sentences for the user: where, what, the values.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace caffe
