// Which algorithm runs a convolution, as a function of its sizes and the vector width.
#pragma once

#include "kernels/convolution.hpp"

namespace caffe::kernels::cpu {

enum class Algorithm { kDirect, kDirectInBfloat16, kWinograd, kDepthwise, kOneDnn };
using Pass = ConvolutionCall::Pass;

const char* NameOf(Algorithm algorithm);

// What the groups alone decide, for a pass from `inputs` channels to `outputs`: kDepthwise,
// kOneDnn, or else kDirect.
Algorithm ChooseByGroups(const ConvolutionGeometry& geometry, Pass pass, int64_t inputs,
                         int64_t outputs);

// For a pass that reads the images `from` and writes, or weighs by, the images `to`.
Algorithm Choose(const Context& context, const ConvolutionGeometry& geometry, Pass pass,
                 const Shape& from, const Shape& to);

}  // namespace caffe::kernels::cpu
