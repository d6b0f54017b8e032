// Sums and products of whole tensors.
#pragma once

#include <vector>

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// a op b, broadcast as NumPy does.
extern Kernel<Tensor(const Context&, const Tensor& a, const Tensor& b)> Add;
extern Kernel<Tensor(const Context&, const Tensor& a, const Tensor& b)> Subtract;
extern Kernel<Tensor(const Context&, const Tensor& a, const Tensor& b)> Multiply;
extern Kernel<Tensor(const Context&, const Tensor& a, const Tensor& b)> Divide;

// factor * x. Returns x itself when the factor is 1.
extern Kernel<Tensor(const Context&, const Tensor& x, double factor)> Scaled;

// alpha * a + beta * b, broadcast.
extern Kernel<Tensor(const Context&, double alpha, const Tensor& a, double beta, const Tensor& b)>
    WeightedSum;

// Sums x over the axes along which `shape` broadcasts to it: the gradient of a broadcast.
extern Kernel<Tensor(const Context&, const Tensor& x, const Shape& shape)> SumTo;

// The shape of a b. Throws if there is no such product.
Shape ProductShape(const Tensor& a, const Tensor& b);

// a: (M, K), b: (K, N) -> (M, N). Transposed views cost nothing.
extern Kernel<Tensor(const Context&, const Tensor& a, const Tensor& b)> MatMul;

// The peak scratch memory of MatMul, or of BatchedMatMul for more axes. `b_transposed` says that b
// is a transposed view. Returns 0 if the back end cannot tell.
extern Kernel<size_t(const Context&, const Shape& a, const Shape& b, bool b_transposed)>
    MatMulScratchBytes;

// Whether Context::bfloat16 has any effect on this processor.
extern Kernel<bool(const Context&)> MultipliesBfloat16;

// The largest of several candidates at each position, and in int32 which one it was.
struct Maximum {
  Tensor value;
  Tensor choice;
};

// Over two or more tensors of one shape. A tie goes to the earliest, except that the second wins
// over the first, as in Caffe.
extern Kernel<Maximum(const Context&, const std::vector<Tensor>& candidates)> Largest;

// x where choice == index, and 0 elsewhere.
extern Kernel<Tensor(const Context&, const Tensor& x, const Tensor& choice, int index)> WhereChosen;

// Joins tensors that differ only along `axis`. Consecutive slices of one tensor need no copy.
extern Kernel<Tensor(const Context&, const std::vector<Tensor>& parts, int axis)> Concatenate;

}  // namespace kernels
}  // namespace caffe
