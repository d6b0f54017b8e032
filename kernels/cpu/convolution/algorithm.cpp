#include "kernels/cpu/convolution/algorithm.hpp"

#include <cmath>

#include "kernels/cpu/block_product.hpp"
#include "kernels/cpu/convolution/winograd.hpp"
#include "kernels/cpu/narrow_words.hpp"
#include "kernels/cpu/partition.hpp"

namespace caffe::kernels::cpu {
namespace {

// In multiply-adds, for one group; infinite where the algorithm does not apply.
double WinogradCost(const ConvolutionGeometry& geometry, const Shape& to, double inputs,
                    double outputs) {
  // A transform costs this many at each point; that of the weights, in tiles.
  constexpr double kTransformCost = 14;
  constexpr double kWeightCost = 5;
  const Shape ones = {1, 1};
  if ((geometry.kernel != Shape{3, 3} && geometry.kernel != Shape{5, 5}) ||
      geometry.stride != ones || geometry.dilation != ones) {
    return HUGE_VAL;
  }
  const double tiles = WinogradTileCount(geometry.kernel[0], to);
  return kWinogradTile * kWinogradTile *
         ((tiles + kWeightCost) * inputs * outputs + tiles * kTransformCost * (inputs + outputs));
}

}  // namespace

const char* NameOf(Algorithm algorithm) {
  constexpr const char* kNames[] = {"direct", "direct, bf16", "Winograd", "depthwise", "oneDNN"};
  return kNames[static_cast<int>(algorithm)];
}

Algorithm ChooseByGroups(const ConvolutionGeometry& geometry, Pass pass, int64_t inputs,
                         int64_t outputs) {
  const int64_t groups = geometry.groups;
  if (groups == 1) {
    return Algorithm::kDirect;
  }
  if (geometry.kernel.rank() == 2 && groups == inputs && groups == outputs) {
    return Algorithm::kDepthwise;
  }
  // A narrow group would leave most of a panel empty. That costs the backward passes more.
  const bool narrow = pass == Pass::kForward ? 4 * outputs < groups * PanelWidth()
                                             : 2 * outputs <= groups * PanelWidth();
  return narrow ? Algorithm::kOneDnn : Algorithm::kDirect;
}

Algorithm Choose(const Context& context, const ConvolutionGeometry& geometry, Pass pass,
                 const Shape& from, const Shape& to) {
  constexpr double kBfloat16Cost = 0.6;  // Half, and the rounding.
  const Algorithm by_groups = ChooseByGroups(geometry, pass, from[1], to[1]);
  if (by_groups != Algorithm::kDirect) {
    return by_groups;
  }
  const int64_t inputs = from[1] / geometry.groups;
  const int64_t outputs = RoundUp(to[1] / geometry.groups, PanelWidth() / 2);
  const int64_t pixels = to[0] * to.count(2);
  const int64_t taps = geometry.kernel.count();
  // The weights' gradient pairs images, and the other passes pair channels.
  const bool paired = context.bfloat16 && geometry.groups == 1 &&
                      (pass == Pass::kWeightGradient
                           ? to[0] >= 4 && WorthPairing(inputs * taps, outputs * taps, pixels)
                           : WorthPairing(pixels, outputs * taps, inputs));
  const double direct = (paired ? kBfloat16Cost : 1) * pixels * taps * inputs * outputs;
  if (WinogradCost(geometry, to, inputs, outputs) < direct) {
    return Algorithm::kWinograd;
  }
  return paired ? Algorithm::kDirectInBfloat16 : Algorithm::kDirect;
}

}  // namespace caffe::kernels::cpu
