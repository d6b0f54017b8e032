// The notation of Einsum, such as "bij,jk->bik".
#pragma once

#include <string>
#include <vector>

namespace caffe::graph {

// A label for each axis. A letter's label is its character code. The axes of an ellipsis have
// negative labels, counted from its end, so that they line up as in broadcasting.
using AxisLabels = std::vector<int>;

struct Equation {
  // For operands of these ranks. Throws if the text is malformed, or does not fit them. Without an
  // arrow, the result has the ellipsis and then, in order, the letters that occur once.
  Equation(const std::string& text, const std::vector<int>& ranks);

  std::vector<AxisLabels> operands;
  AxisLabels result;
};

}  // namespace caffe::graph
