#pragma once

#include "kernels/cpu/finish.hpp"
#include "kernels/cpu/folded_affine.hpp"

namespace caffe::kernels::cpu {

// The memory of a product's result, and the Finish that fills it.
class FinishedResult {
 public:
  // For the sums of `filters`, which may be left empty, and then the epilogue.
  FinishedResult(const Context& context, const Shape& shape, const Filters& filters,
                 const Epilogue& epilogue);

  const Finish& finish() const { return finish_; }
  const Tensor& tensor() const { return result_; }
  // For a view of that tensor, which starts at its first channel.
  Finish FinishOf(const Tensor& part) const;

 private:
  FoldedAffine affine_;
  Tensor result_;
  Tensor addend_;
  Finish finish_;
};

}  // namespace caffe::kernels::cpu
