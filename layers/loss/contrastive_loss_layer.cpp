#include "layers/loss/contrastive_loss_layer.hpp"

#include <cmath>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"
#include "layers/loss/batch_mean.hpp"

namespace caffe {
namespace {

// What a dissimilar pair costs, and how fast that falls as its squared distance grows.
struct Repulsion {
  Tensor cost;
  Tensor push;
};

Repulsion RepulsionAt(const Context& context, const ContrastiveLossParameter& param,
                      const Tensor& squared_distances) {
  using kernels::Elementwise;
  const auto constant = [&](double value) {
    return context.Full({}, squared_distances.type(), value);
  };
  const auto short_of_margin = [&](const Tensor& x) {
    return kernels::Map(context, Elementwise(Elementwise::kClip, 0, HUGE_VAL),
                        kernels::Subtract(context, constant(param.margin()), x));
  };
  if (param.legacy_version()) {
    const Tensor gaps = short_of_margin(squared_distances);
    return {gaps, kernels::Map(context, Elementwise(Elementwise::kStep), gaps)};
  }
  // Caffe's guard for a pair that coincides.
  constexpr double kDistanceGuard = 1e-4;
  const Tensor distances =
      kernels::Map(context, Elementwise(Elementwise::kPower, 1, 0, 0.5), squared_distances);
  const Tensor gaps = short_of_margin(distances);
  return {
      kernels::Multiply(context, gaps, gaps),
      kernels::Divide(context, gaps, kernels::Add(context, distances, constant(kDistanceGuard)))};
}

// 1 for each label whose whole part is 0, and 0 for the others.
Tensor IsDissimilar(const Context& context, const Tensor& labels) {
  using kernels::Elementwise;
  const Tensor sizes = kernels::Map(context, Elementwise(Elementwise::kAbs), labels);
  return kernels::Map(context, Elementwise(Elementwise::kStep, -1),
                      kernels::Scaled(context, sizes, -1));
}

}  // namespace

template <typename Dtype>
void ContrastiveLossLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape& first = bottom[0]->dims();
  const Shape& second = bottom[1]->dims();
  LossLayer<Dtype>::Reshape(bottom, top);
  DOPPIO_REQUIRE(first.count(1) == second.count(1),
                 "the two sides of a pair must have as many features, but they are {} and {}.",
                 first, second);
  DOPPIO_REQUIRE(bottom[2]->dims().count() == first[0],
                 "{} pairs need one label each, but the labels are {}.", first[0],
                 bottom[2]->dims());
}

template <typename Dtype>
void ContrastiveLossLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const int64_t pairs = bottom[0]->shape(0);
  const Shape matrix = {pairs, bottom[0]->dims().count(1)};
  const Tensor offsets =
      kernels::Subtract(context, context.Reshaped(bottom[0]->data_tensor(), matrix),
                        context.Reshaped(bottom[1]->data_tensor(), matrix));
  const Tensor squares =
      kernels::SumTo(context, kernels::Multiply(context, offsets, offsets), {pairs, 1});
  const Repulsion apart =
      RepulsionAt(context, this->layer_param_.contrastive_loss_param(), squares);
  const Tensor dissimilar =
      IsDissimilar(context, context.Reshaped(bottom[2]->data_tensor(), {pairs, 1}));
  const Tensor similar =
      kernels::Subtract(context, context.Full({}, dissimilar.type(), 1), dissimilar);
  const Tensor costs = kernels::Add(context, kernels::Multiply(context, similar, squares),
                                    kernels::Multiply(context, dissimilar, apart.cost));
  top[0]->set_data(BatchMean(context, costs, pairs, 0.5));
  this->Save({offsets, kernels::Subtract(context, similar,
                                         kernels::Multiply(context, dissimilar, apart.push))});
}

template <typename Dtype>
void ContrastiveLossLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                               const vector<bool>& propagate_down,
                                               const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  for (const int i : {0, 1}) {
    if (propagate_down[i]) {
      const Tensor pulls = BatchMeanGradient(context, this->saved(1), top[0]->diff_tensor(),
                                             bottom[i]->shape(0), i == 0 ? 1 : -1);
      bottom[i]->set_diff(kernels::Multiply(context, this->saved(0), pulls));
    }
  }
  if (propagate_down[2]) {
    bottom[2]->diff()->Clear();
  }
}

DOPPIO_LAYER(ContrastiveLoss, 0);

}  // namespace caffe
