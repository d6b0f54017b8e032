// All that the project uses of oneDNN, versions 2 and 3. Tensors are float32.
#pragma once

#include <memory>

#include "kernels/convolution.hpp"

namespace caffe::kernels::cpu {

// y = a b, for a plain y.
void OneDnnMatMul(const Context& context, const Tensor& a, const Tensor& b, const Tensor& y);

// One of the three passes of a convolution, for one set of sizes. Images are channels-last.
class OneDnnConvolution {
 public:
  enum Pass { kForward, kInputGradient, kWeightGradient };

  struct Problem {
    Pass pass;
    ConvolutionGeometry geometry;
    Shape x;
    Shape y;
    int threads;
    // Of the forward pass. A slope of 1 is no ReLU.
    bool has_bias = false;
    float negative_slope = 1;

    bool operator==(const Problem& other) const;
  };

  explicit OneDnnConvolution(const Problem& problem);
  ~OneDnnConvolution();

  // False where oneDNN has no tuned code for the problem. Nothing below may be called then.
  bool supported() const { return primitive_ != nullptr; }

  // Plain weights, in the order that this pass reads them.
  Tensor Pack(const Context& context, const Tensor& weights) const;

  Tensor Forward(const Context& context, const Tensor& x, const Tensor& packed,
                 const Tensor& bias) const;
  Tensor InputGradient(const Context& context, const Tensor& dy, const Tensor& packed) const;
  // Plain.
  Tensor WeightGradient(const Context& context, const Tensor& x, const Tensor& dy) const;

 private:
  struct Primitive;

  Problem problem_;
  std::unique_ptr<Primitive> primitive_;
};

}  // namespace caffe::kernels::cpu
