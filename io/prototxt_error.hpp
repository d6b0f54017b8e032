#pragma once

#include <string>

namespace caffe {

struct SyntaxError {
  int line;  // From 1.
  std::string message;
};

// An error of protobuf's parser in `text`, put in the user's terms and on the line at fault.
SyntaxError Explain(const SyntaxError& error, const std::string& text);

}  // namespace caffe
