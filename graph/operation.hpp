// What a node of a graph does. The operations are in ops/.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "graph/value.hpp"
#include "kernels/context.hpp"
#include "kernels/prepared_weights.hpp"

namespace caffe::graph {

// Numbers of values or of nodes. Most lists are short enough to need no allocation.
using Ids = boost::container::small_vector<int, 4>;
using Tensors = std::vector<Tensor>;

// A value in a running program.
struct Operand {
  Tensor tensor;
  // In place of the tensor, for operations whose PreparerOf allows it.
  std::shared_ptr<const kernels::PreparedWeights> prepared = nullptr;
  // Of a weight, or of what depends only on weights: equal versions mean equal values.
  uint64_t version = 0;
  bool steady = false;  // It is a weight that is not being trained, and that may come prepared.
  // Beside weights, on a GPU that rounds them to bfloat16: a copy in that type, channels-last.
  std::shared_ptr<const Tensor> rounded = nullptr;

  // What a product should read.
  const Tensor& factor() const { return rounded != nullptr ? *rounded : tensor; }
};

// The inputs of one run of an operation.
class Call {
 public:
  // `inputs` and `outputs` are positions in `slots`, or kNoValue.
  Call(const Context& context, const std::vector<Operand>& slots, const Ids& inputs,
       const Ids& outputs, bool narrows = false)
      : context_(context), slots_(slots), inputs_(inputs), outputs_(outputs), narrows_(narrows) {}

  const Context& context() const { return context_; }
  int size() const { return static_cast<int>(inputs_.size()); }
  // With any strides. Undefined for an input that was left out.
  const Tensor& operator[](int input) const { return operand(input).tensor; }
  const Operand& operand(int input) const;
  Tensors tensors() const;
  // False for an output that nothing reads, which Run may leave undefined.
  bool wants(int output) const { return outputs_[output] != kNoValue; }
  // Whether its results are asked for in bfloat16.
  bool narrows() const { return narrows_; }

 private:
  const Context& context_;
  const std::vector<Operand>& slots_;
  const Ids& inputs_;
  const Ids& outputs_;
  bool narrows_;
};

// A node as its gradient rule sees it.
struct Backprop {
  Values x;   // Its inputs.
  Values y;   // Its outputs.
  Values dy;  // Their gradients. An undefined one is zero, and at least one is defined.
};

// When the activations that an operation gives are held in bfloat16: see passes/narrow.hpp.
enum class NarrowResult {
  kNever,
  kLikeInputs,  // If one that it reads is. The program converts them, should the kernel not.
  kOnRequest,   // As Call::narrows says.
};

// A pure function of tensors, with its attributes as members. It never changes once made. Where
// ONNX has the operation, it has ONNX's name.
class Operation {
 public:
  virtual ~Operation() = default;

  virtual const char* name() const = 0;
  // For printing, such as "axis=1".
  virtual std::string attributes() const { return ""; }

  // The types of its outputs. Throws if the inputs do not fit.
  virtual Types Infer(const Values& x) const = 0;
  // Calls kernels, and writes to no input.
  virtual Tensors Run(const Call& x) const = 0;
  // The gradients of the first inputs, in terms of other operations. One that is undefined or left
  // out is zero, and one that nobody asks for is never computed. By default it throws.
  virtual Values Gradient(const Backprop& node) const;

  // Whether it only shows its first input's elements another way. A backward pass takes such a view
  // again, rather than keeping it.
  virtual bool is_view() const { return false; }
  // The input whose memory its output uses, or -1.
  virtual int aliased_input() const { return is_view() ? 0 : -1; }
  // Whether its first output only picks elements of its inputs, by their place or as the largest.
  // Rounding them first then gives the rounded result.
  virtual bool only_selects() const { return false; }
  // False for the nodes of a program that allocate or deliver a tensor, which are never folded.
  virtual bool is_pure() const { return true; }
  // The memory that Run takes and gives back, beyond its outputs.
  virtual size_t ScratchBytes(const Context& context, const Types& x) const { return 0; }

  // Whether Run takes a value of float32 that is held in bfloat16.
  virtual bool TakesNarrow(int input) const { return only_selects() || (is_view() && input == 0); }
  virtual NarrowResult narrow_result() const {
    return is_view() || only_selects() ? NarrowResult::kLikeInputs : NarrowResult::kNever;
  }
  // Whether this input may be narrow only if the results are.
  virtual bool PassesNarrowOn(int input) const {
    return narrow_result() == NarrowResult::kLikeInputs;
  }
  // On the CPU only images are narrow. On a GPU, so can this many of its first outputs be, if they
  // are matrices or have more axes.
  virtual int narrow_matrices() const { return 0; }
  // Whether the answers above are only a GPU's, and only for those outputs.
  virtual bool narrows_only_on_gpu() const { return false; }

  // If Run reads weights at this input in a kernel's own form, the operation that prepares them:
  // this one, or a part of it. Otherwise null.
  virtual const Operation* PreparerOf(int input) const { return nullptr; }
  // That form, or null if the plain one is as fast.
  virtual std::shared_ptr<const kernels::PreparedWeights> Prepare(const Context& context,
                                                                  const Tensor& weights) const {
    return nullptr;
  }
};

}  // namespace caffe::graph
