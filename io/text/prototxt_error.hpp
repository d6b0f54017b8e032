#pragma once

#include <string>

namespace caffe {

struct SyntaxError {
  int line;  // From 1.
  std::string message;
  int column = 0;  // From 0, with tab stops 8 apart, as protobuf counts.
};

// An error of protobuf's parser in `text`, put in the user's terms and on the line at fault.
SyntaxError Explain(const SyntaxError& error, const std::string& text);

}  // namespace caffe
