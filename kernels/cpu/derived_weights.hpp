#pragma once

#include <cstdint>

#include "kernels/context.hpp"

namespace caffe::kernels::cpu {

// A form of some weights, such as a packed one, that is kept once they are seen not to change.
// In training they change at every step, and the form lives only for the call that needs it.
class DerivedWeights {
 public:
  // `derive` makes the form with the context that it is given.
  template <typename Derive>
  Tensor Get(const Context& context, uint64_t version, const Derive& derive) {
    if (version != version_) {
      version_ = version;
      kept_ = Tensor();
      return derive(context);
    }
    if (!kept_.defined()) {
      kept_ = derive(Context{context.backend, HeapAllocator()});
    }
    return kept_;
  }

 private:
  uint64_t version_ = 0;
  Tensor kept_;
};

}  // namespace caffe::kernels::cpu
