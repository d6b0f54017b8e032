#include "models/families/tokens.hpp"

#include "base/check.hpp"
#include "models/families/operators.hpp"

namespace caffe::families {

builder::AnyLayer ClassToken() {
  return Operator("Gather", {Attribute("axis", 1), "constant { input: 1 dtype: INT64 ints: 0 }"});
}

builder::AnyLayer MeanOfTokens() {
  return Operator("ReduceMean", {Attribute("keepdims", 0), IntegersAt(1, {1})});
}

builder::AnyLayer TokensAfter(int64_t skipped) {
  return Operator("Slice",
                  {IntegersAt(1, {skipped}), IntegersAt(2, {INT32_MAX}), IntegersAt(3, {1})});
}

builder::Graph TokensAsMap(const std::string& name, int64_t skipped, int side) {
  return TokensAfter(skipped).Named(name + ".patches")
         << builder::AnyLayer("Permute", "permute_param { order: [0, 2, 1] }")
                .Named(name + ".transposed")
         << builder::Reshape({0, 0, side, side}).Named(name);
}

}  // namespace caffe::families
