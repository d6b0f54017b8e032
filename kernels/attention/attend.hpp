// Scaled dot-product attention: dropout(softmax(scale queries keys^T + mask)) values.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/random.hpp"
#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

struct AttentionSettings {
  double scale = 1;
  bool causal = false;       // Query i sees keys 0 to i.
  double dropout_ratio = 0;  // Below 1. The weights that are kept are divided by 1 less this.
};

// G divides H, and each run of H / G query heads shares one head of keys and values.
struct AttentionInputs {
  Tensor queries;  // (N, H, L, E).
  Tensor keys;     // (N, G, S, E).
  Tensor values;   // (N, G, S, V).
  Tensor mask;     // Optional. It has four axes, and broadcasts to the scores: (N, H, L, S).
  AttentionSettings settings;
  Random stream = Random(0);  // It drops the weights that Drop would.

  // The rest is for a GPU that rounds to bfloat16, where any of the tensors of heads may have that
  // type. Other back ends ignore it.

  bool narrows = false;  // Whether the results are to be in bfloat16.
  // Optional: plain, (N, H, L, 2). Attend may note there what it found of each query's softmax.
  Tensor statistics = Tensor();
  // With those, it saves AttendGradient a forward pass.
  Tensor result = Tensor();
};
inline AttentionInputs On(const Context& context, AttentionInputs x) {
  for (Tensor* const tensor : {&x.queries, &x.keys, &x.values, &x.mask, &x.statistics, &x.result}) {
    *tensor = context.Here(*tensor);
  }
  return x;
}

// -> (N, H, L, V), which lies in memory as (N, L, H, V). A query whose scores are all minus
// infinity gives zeros.
extern Kernel<Tensor(const Context&, const AttentionInputs& x)> Attend;

// Each has the shape of what it is the gradient of.
struct AttentionGradients {
  Tensor queries;
  Tensor keys;
  Tensor values;
  Tensor scores;  // Undefined unless it is asked for.
};

// (N, heads, positions, features), which lies in memory as (N, positions, heads, features).
Tensor EmptyByPosition(const Context& context, const Shape& shape,
                       ElementType type = ElementType::kFloat32);

// They lie by position too. Where the inputs are the parts of one projection, so are their
// gradients, and joining those copies nothing.
AttentionGradients EmptyAttentionGradients(const Context& context, const AttentionInputs& x,
                                           ElementType type = ElementType::kFloat32);

// dy: (N, H, L, V). The attention weights are computed again, so that nobody has to keep them.
extern Kernel<AttentionGradients(const Context&, const AttentionInputs& x, const Tensor& dy,
                                 bool of_scores)>
    AttendGradient;

// About the most memory that Attend, or its gradient, takes from the context beyond its results.
extern Kernel<size_t(const Context&, const Shape& queries, const Shape& values, ElementType,
                     bool gradient)>
    AttendScratchBytes;

// Softmax along the last axis, or CausalSoftmax, but with zeros for a query that sees only scores
// of minus infinity. Its gradient is SoftmaxGradient's.
extern Kernel<Tensor(const Context&, const Tensor& scores, bool causal)> MaskedSoftmax;

}  // namespace kernels
}  // namespace caffe
