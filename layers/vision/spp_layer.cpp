#include "layers/vision/spp_layer.hpp"

#include <climits>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"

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
void SPPLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const uint32_t height = this->layer_param_.spp_param().pyramid_height();
  const Shape& input = bottom[0]->dims();
  DOPPIO_REQUIRE(height >= 1, "pyramid_height is 0, but must be at least 1.");
  DOPPIO_REQUIRE(input.rank() == 4 && input.count(2) >= 1 && input.count(2) <= INT_MAX,
                 "its bottom must be images, N x C x H x W, not {}.", input);
  levels_.clear();
  int64_t bins = 0;
  for (int64_t side = 1; levels_.size() < height; side *= 2) {
    levels_.push_back({PyramidAxis(input[2], side), PyramidAxis(input[3], side)});
    bins += side * side;
  }
  top[0]->Resize(height == 1 ? Shape{input[0], input[1], 1, 1} : Shape{input[0], input[1] * bins});
}

template <typename Dtype>
void SPPLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const Tensor x = bottom[0]->data_tensor();
  vector<Tensor> parts;
  vector<Tensor> choices;
  for (const kernels::PoolingGeometry& level : levels_) {
    const kernels::Maximum pooled =
        method().Pool(context, level, x, this->for_backward(), &this->random());
    parts.push_back(context.Reshaped(pooled.value, {x.size(0), pooled.value.shape().count(1)}));
    choices.push_back(pooled.choice);
  }
  top[0]->set_data(kernels::Concatenate(context, parts, 1));
  this->Save(choices);
}

template <typename Dtype>
void SPPLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                   const Blobs<Dtype>& bottom) {
  if (!propagate_down[0]) {
    return;
  }
  const Context& context = this->context();
  const Tensor dy = top[0]->diff_tensor();
  Tensor dx;
  int64_t start = 0;
  for (size_t i = 0; i < levels_.size(); ++i) {
    const Shape grid = levels_[i].OutputShape(bottom[0]->dims());
    const Tensor part = context.Reshaped(dy.Slice(1, start, grid.count(1)), grid);
    const Tensor term = method().Gradient(context, levels_[i], part, this->saved(i));
    dx = i == 0 ? term : kernels::Add(context, dx, term);
    start += grid.count(1);
  }
  bottom[0]->set_diff(dx);
}

template <typename Dtype>
PoolingMethod SPPLayer<Dtype>::method() const {
  // The two enumerations have the same numbers.
  return {static_cast<PoolingParameter::PoolMethod>(this->layer_param_.spp_param().pool()),
          this->phase_};
}

DOPPIO_LAYER(SPP, 0);

}  // namespace caffe
