#pragma once

#include <string>
#include <vector>

#include "base/function_ref.hpp"

namespace caffe {

// Collects the errors of a conversion, so that they can all be reported at once.
class ConversionErrors {
 public:
  // Runs `convert`. If that throws Error, notes it under `place` and returns false.
  bool Try(const std::string& place, FunctionRef<void()> convert);

  // Throws if there are any: "2 layers cannot be `verb`:", then a line for each.
  void RequireNone(const std::string& noun, const std::string& verb) const;

 private:
  std::vector<std::string> lines_;
};

}  // namespace caffe
