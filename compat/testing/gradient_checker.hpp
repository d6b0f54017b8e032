#pragma once

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "framework/layer.hpp"

namespace caffe {

// Compares a layer's Backward with central differences, and reports to GoogleTest. It has Caffe's
// rule: the two may differ by `threshold` times the larger of them, or times 1 if that is more.
// framework/finite_differences.hpp is stricter with small gradients.
//
// The weights are always checked. `check_bottom` is the index of a bottom to check too, or -1 for
// all, or less for none. Each forward pass starts from `seed`, so a random layer repeats itself.
template <typename Dtype>
class GradientChecker {
 public:
  // An element whose magnitude is within `kink_range` of `kink` is skipped.
  GradientChecker(Dtype stepsize, Dtype threshold, unsigned seed = 1701, Dtype kink = 0,
                  Dtype kink_range = -1)
      : stepsize_(stepsize),
        threshold_(threshold),
        seed_(seed),
        kink_(kink),
        kink_range_(kink_range) {}

  // These three call SetUp. The first checks the gradient of the tops' sum of squares.
  void CheckGradient(Layer<Dtype>* layer, const Blobs<Dtype>& bottom, const Blobs<Dtype>& top,
                     int check_bottom = -1) {
    layer->SetUp(bottom, top);
    CheckGradientSingle(layer, bottom, top, check_bottom, -1, -1);
  }
  // Checks the gradient of each element of the tops.
  void CheckGradientExhaustive(Layer<Dtype>* layer, const Blobs<Dtype>& bottom,
                               const Blobs<Dtype>& top, int check_bottom = -1) {
    CheckEachElement(layer, bottom, top, check_bottom, /*element_wise=*/false);
  }
  // The same, for a layer whose every element depends only on those in the same position.
  void CheckGradientEltwise(Layer<Dtype>* layer, const Blobs<Dtype>& bottom,
                            const Blobs<Dtype>& top) {
    CheckEachElement(layer, bottom, top, -1, /*element_wise=*/true);
  }

  // Checks the gradient of one element of one top, or of the sum of squares if `top_id` is -1.
  void CheckGradientSingle(Layer<Dtype>* layer, const Blobs<Dtype>& bottom, const Blobs<Dtype>& top,
                           int check_bottom, int top_id, int top_data_id,
                           bool element_wise = false);

 protected:
  // The objective that `top_id` and `top_data_id` select. Stores its gradient in the tops' diffs.
  Dtype GetObjAndGradient(const Layer<Dtype>& layer, const Blobs<Dtype>& top, int top_id = -1,
                          int top_data_id = -1);

  Dtype stepsize_;
  Dtype threshold_;
  unsigned seed_;
  Dtype kink_;
  Dtype kink_range_;

 private:
  void CheckEachElement(Layer<Dtype>* layer, const Blobs<Dtype>& bottom, const Blobs<Dtype>& top,
                        int check_bottom, bool element_wise) {
    layer->SetUp(bottom, top);
    ASSERT_FALSE(top.empty()) << "The layer has no top to differentiate.";
    for (size_t i = 0; i < top.size(); ++i) {
      for (int element = 0; element < top[i]->count(); ++element) {
        CheckGradientSingle(layer, bottom, top, check_bottom, i, element, element_wise);
      }
    }
  }

  template <typename Objective>
  Dtype NumericalDerivative(Blob<Dtype>* blob, int element, Objective objective) const {
    const Dtype value = blob->cpu_data()[element];
    blob->mutable_cpu_data()[element] = value + stepsize_;
    const Dtype above = objective();
    blob->mutable_cpu_data()[element] = value - stepsize_;
    const Dtype below = objective();
    blob->mutable_cpu_data()[element] = value;
    return (above - below) / (2 * stepsize_);
  }

  bool NearKink(Dtype value) const { return std::abs(std::abs(value) - kink_) <= kink_range_; }
};

template <typename Dtype>
void GradientChecker<Dtype>::CheckGradientSingle(Layer<Dtype>* layer, const Blobs<Dtype>& bottom,
                                                 const Blobs<Dtype>& top, int check_bottom,
                                                 int top_id, int top_data_id, bool element_wise) {
  ASSERT_LT(check_bottom, static_cast<int>(bottom.size()));
  Blobs<Dtype> checked;
  for (const shared_ptr<Blob<Dtype>>& weight : layer->blobs()) {
    weight->diff()->Clear();
    checked.push_back(weight.get());
  }
  vector<bool> propagate_down(bottom.size());
  for (size_t i = 0; i < bottom.size(); ++i) {
    if (check_bottom == -1 || check_bottom == static_cast<int>(i)) {
      propagate_down[i] = true;
      checked.push_back(bottom[i]);
    }
  }
  ASSERT_FALSE(checked.empty()) << "There is neither a weight nor a bottom to check.";

  const auto objective = [&]() -> Dtype {
    Caffe::set_random_seed(seed_);
    layer->Forward(bottom, top);
    return GetObjAndGradient(*layer, top, top_id, top_data_id);
  };
  objective();
  layer->Backward(top, propagate_down, bottom);
  vector<vector<Dtype>> gradients;
  for (const Blob<Dtype>* blob : checked) {
    gradients.emplace_back(blob->cpu_diff(), blob->cpu_diff() + blob->count());
  }

  for (size_t blob = 0; blob < checked.size(); ++blob) {
    for (int i = 0; i < checked[blob]->count(); ++i) {
      const Dtype value = checked[blob]->cpu_data()[i];
      if (NearKink(value)) {
        continue;
      }
      const Dtype computed = gradients[blob][i];
      const Dtype estimated =
          element_wise && i != top_data_id ? 0 : NumericalDerivative(checked[blob], i, objective);
      const Dtype scale = std::max({std::abs(computed), std::abs(estimated), Dtype{1}});
      EXPECT_NEAR(computed, estimated, threshold_ * scale)
          << "For element " << top_data_id << " of top " << top_id << ", by element " << i
          << " of checked blob " << blob << " (the weights come first), which is " << value << ".";
    }
  }
}

template <typename Dtype>
Dtype GradientChecker<Dtype>::GetObjAndGradient(const Layer<Dtype>& layer, const Blobs<Dtype>& top,
                                                int top_id, int top_data_id) {
  if (top_id >= 0) {
    // Not 1, so that a layer that ignores its top's diff is caught.
    const Dtype weight = 2;
    for (Blob<Dtype>* blob : top) {
      std::fill_n(blob->mutable_cpu_diff(), blob->count(), 0);
    }
    top[top_id]->mutable_cpu_diff()[top_data_id] = weight;
    return weight * top[top_id]->cpu_data()[top_data_id];
  }
  double squares = 0;
  for (Blob<Dtype>* blob : top) {
    std::copy_n(blob->cpu_data(), blob->count(), blob->mutable_cpu_diff());
    squares += blob->sumsq_data();
  }
  return squares / 2;
}

}  // namespace caffe
