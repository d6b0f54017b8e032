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

// Ids of values or of nodes. Most lists are short enough to need no allocation.
using Ids = boost::container::small_vector<int, 4>;
using Tensors = std::vector<Tensor>;

// A value in a running program.
struct Operand {
  Tensor tensor;
  // Packed weights that replace the tensor, for operations whose PreparerOf allows it.
  std::shared_ptr<const kernels::PreparedWeights> prepared = nullptr;
  // Set for a weight, or a value that depends only on weights. Equal versions mean equal values.
  uint64_t version = 0;
  bool steady = false;  // A weight that is not being trained, and so may arrive prepared.
  // A channels-last bfloat16 copy of the weights, on a GPU that multiplies in bfloat16.
  std::shared_ptr<const Tensor> rounded = nullptr;

  // The tensor that a convolution or a matrix product should read.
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
  // The input may have any strides. It is undefined if it was left out.
  const Tensor& operator[](int input) const { return operand(input).tensor; }
  const Operand& operand(int input) const;
  Tensors tensors() const;
  // False for an output that nothing reads, which Run may leave undefined.
  bool wants(int output) const { return outputs_[output] != kNoValue; }
  // Whether the results should be in bfloat16.
  bool narrows() const { return narrows_; }

 private:
  const Context& context_;
  const std::vector<Operand>& slots_;
  const Ids& inputs_;
  const Ids& outputs_;
  bool narrows_;
};

// The argument of a node's gradient rule.
struct Backprop {
  Values x;   // The node's inputs.
  Values y;   // The node's outputs.
  Values dy;  // Their gradients. An undefined one is zero, and at least one is defined.
};

// When an operation's outputs are stored in bfloat16 ("narrow"): see passes/narrow.hpp.
enum class Bfloat16Output {
  kNever,
  kLikeInputs,  // If any input is. The program converts the outputs if the kernel does not.
  kOnRequest,   // When Call::narrows() is true.
};

// An immutable, pure function of tensors, with its attributes as members. An operation that exists
// in ONNX has its ONNX name.
class Operation {
 public:
  virtual ~Operation() = default;

  virtual const char* name() const = 0;
  // For printing, such as "axis=1".
  virtual std::string attributes() const { return ""; }

  // The types of the outputs. Throws if the inputs are not valid for the operation.
  virtual Types Infer(const Values& x) const = 0;
  // Calls kernels, and writes to no input.
  virtual Tensors Run(const Call& x) const = 0;
  // Adds the operations that compute the inputs' gradients, and returns those in input order. An
  // undefined or omitted gradient is zero, and an unused one is never computed. The default throws.
  virtual Values Gradient(const Backprop& node) const;

  // Whether the output is a view of the first input. A backward pass recreates such a view instead
  // of saving it.
  virtual bool is_view() const { return false; }
  // The input whose memory the output shares, or -1.
  virtual int aliased_input() const { return is_view() ? 0 : -1; }
  // Whether the first output only selects elements of the inputs, by position or as a maximum. Such
  // an operation commutes with rounding.
  virtual bool only_selects() const { return false; }
  // False for nodes that allocate a tensor or deliver one to the caller. These are never
  // constant-folded.
  virtual bool is_pure() const { return true; }
  // The temporary memory that Run needs, in addition to its outputs.
  virtual size_t ScratchBytes(const Context& context, const Types& x) const { return 0; }

  // Whether Run accepts this input in bfloat16 instead of float32.
  virtual bool AcceptsBfloat16(int input) const {
    return only_selects() || (is_view() && input == 0);
  }
  virtual Bfloat16Output bfloat16_output() const {
    return is_view() || only_selects() ? Bfloat16Output::kLikeInputs : Bfloat16Output::kNever;
  }
  // Whether this input may be in bfloat16 only if the outputs are too.
  virtual bool PropagatesBfloat16(int input) const {
    return bfloat16_output() == Bfloat16Output::kLikeInputs;
  }
  // On the CPU only images are stored in bfloat16. On a GPU, this many of the first outputs can
  // also be, if they have two or more axes.
  virtual int bfloat16_matrix_outputs() const { return 0; }
  // Whether the bfloat16 support declared above applies only on a GPU, and only to those outputs.
  virtual bool bfloat16_only_on_gpu() const { return false; }

  // If Run can read this input as prepared (packed) weights, the operation that prepares them: this
  // one, or a part of it. Otherwise null.
  virtual const Operation* PreparerOf(int input) const { return nullptr; }
  // The weights in the kernel's packed format, or null if the unpacked ones are as fast.
  virtual std::shared_ptr<const kernels::PreparedWeights> Prepare(const Context& context,
                                                                  const Tensor& weights) const {
    return nullptr;
  }
};

}  // namespace caffe::graph
