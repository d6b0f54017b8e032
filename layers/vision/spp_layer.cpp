#include "layers/vision/spp_layer.hpp"

#include <climits>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"
#include "layers/vision/pooling_method.hpp"

namespace caffe {
namespace {

// Equal bins side by side, centred on the input.
kernels::PoolingAxis PyramidAxis(int64_t input, int64_t bins) {
  const int64_t kernel = (input + bins - 1) / bins;
  const int64_t pad = (kernel * bins - input + 1) / 2;
  DOPPIO_REQUIRE(pad < kernel,
                 "a side of {} cannot be cut into {} equal bins without an empty one. Lower "
                 "pyramid_height, or use a larger input.",
                 input, bins);
  return {input, bins, kernel, kernel, pad};
}

}  // namespace

template <typename Dtype>
void SPPLayer<Dtype>::Lower(Lowering& g) {
  const SPPParameter& param = this->layer_param_.spp_param();
  const Shape input = g.bottom(0).shape();
  DOPPIO_REQUIRE(param.pyramid_height() >= 1, "pyramid_height is 0, but must be at least 1.");
  DOPPIO_REQUIRE(input.rank() == 4 && input.count(2) >= 1 && input.count(2) <= INT_MAX,
                 "its bottom must be images, N x C x H x W, not {}.", input);
  // The two enumerations have the same numbers.
  const PoolingMethod pooling = {static_cast<PoolingParameter::PoolMethod>(param.pool()),
                                 this->phase_, [this] { return this->random().Fork(); }};
  graph::Values levels;
  for (int64_t side = 1; levels.size() < param.pyramid_height(); side *= 2) {
    const kernels::PoolingGeometry bins = {PyramidAxis(input[2], side),
                                           PyramidAxis(input[3], side)};
    levels.push_back(graph::Flatten(pooling.Pool(g, bins).value, 1));
  }
  g.set_top(0, levels.size() == 1 ? graph::Reshape(levels[0], {input[0], input[1], 1, 1})
                                  : graph::Concat(levels, 1));
}

DOPPIO_LAYER(SPP, 0);

}  // namespace caffe
