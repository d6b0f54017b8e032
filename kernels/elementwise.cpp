#include "kernels/elementwise.hpp"

#include "kernels/scalar_functors.hpp"

namespace caffe::kernels {

bool Elementwise::DerivativeUsesOutput() const {
  bool from_output = false;
  scalar::VisitFunctor<double>(*this, [&](auto f) { from_output = f.kFromOutput; });
  return from_output;
}

}  // namespace caffe::kernels
