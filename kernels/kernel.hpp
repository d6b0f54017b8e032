// How an operation is declared once and implemented by several back ends.
//
// A kernel accepts tensors with any strides, leaves them unchanged unless it says otherwise, and
// returns its results in the layout that it prefers. Callers therefore need not handle layouts: an
// image stays channels-last between tuned kernels, and is converted only when a kernel needs
// another layout. Nor need callers handle devices: a kernel's arguments are copied to the device
// that it runs on, and its results stay there.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/device.hpp"
#include "kernels/context.hpp"
#include "kernels/kernel_log.hpp"

namespace caffe {
namespace kernels {

// Returns a kernel's argument with its tensors on the device of `context`. Each struct that holds
// input tensors declares its own overload.
template <typename NoTensors>
const NoTensors& On(const Context& context, const NoTensors& argument) {
  return argument;
}
inline Tensor On(const Context& context, const Tensor& x) { return context.Here(x); }
inline std::vector<Tensor> On(const Context& context, std::vector<Tensor> tensors) {
  for (Tensor& x : tensors) {
    x = context.Here(x);
  }
  return tensors;
}

template <typename Signature>
class Kernel;

// Called like a function. Runs the implementation for the context's back end, or the reference
// implementation on the host if there is none.
template <typename Result, typename... Args>
class Kernel<Result(const Context&, Args...)> {
 public:
  using Function = Result (*)(const Context&, Args...);

  constexpr Kernel(const char* name, Function reference)
      : name_(name), implementations_{reference} {}

  Result operator()(const Context& context, Args... args) const {
    const KernelLog::Call call(name_);
    const Function tuned = implementations_[static_cast<int>(context.backend)];
    if (tuned == nullptr && context.backend == Backend::kCuda) {
      KernelLog::NoteAlgorithm("on the CPU");
      return Run(implementations_[0], ReferenceContext(), args...);
    }
    return Run(tuned != nullptr ? tuned : implementations_[0], context, args...);
  }

  // Lets a back end fall back to the reference for cases that it does not cover.
  Result Reference(const Context& context, Args... args) const {
    return implementations_[0](context, args...);
  }

  template <Backend kBackend>
  bool Implement(Function function) {
    implementations_[static_cast<int>(kBackend)] = function;
    return true;
  }

  // For a reference implementation that only calls other kernels, and so can run on any back end.
  template <Backend kBackend>
  bool ImplementByReference() {
    return Implement<kBackend>(implementations_[0]);
  }

 private:
  static Result Run(Function function, const Context& context, Args... args) {
    return Device::AnyOpen() ? function(context, On(context, args)...) : function(context, args...);
  }

  const char* name_;
  Function implementations_[kBackendCount];
};

}  // namespace kernels
}  // namespace caffe

// In namespace caffe::kernels: defines the kernel `name`, implemented by reference::name.
#define DOPPIO_REFERENCE_KERNEL(name) decltype(name) name(#name, &reference::name)

// In a back end's namespace: registers the function `name` as its implementation of that kernel.
#define DOPPIO_TUNED_KERNEL(backend, name) \
  const bool k##name##IsTuned = ::caffe::kernels::name.Implement<Backend::backend>(&(name))
