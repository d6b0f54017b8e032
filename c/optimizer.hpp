#pragma once

#include "c/doppio.h"
#include "framework/net.hpp"
#include "kernels/update.hpp"

namespace caffe::c {

// An update rule and its running values, with the numbers of the solver of the same name.
class Optimizer {
 public:
  // Throws on options out of range.
  explicit Optimizer(const doppio_train_options& options);

  void set_rate(double rate);
  // Updates the weights from their diffs. Throws, with nothing changed, if those are not finite.
  void Update(Net<float>* net);

 private:
  kernels::UpdateSettings SettingsFor(double lr_mult, double decay_mult) const;
  kernels::UpdateTarget TargetOf(Blob<float>* weight);

  kernels::UpdateRule rule_;
  bool decouples_decay_;
  double rate_;
  double momentum_;
  double weight_decay_;
  double max_gradient_norm_;
  int64_t updates_ = 0;
  map<const Blob<float>*, vector<Tensor>> histories_;
};

}  // namespace caffe::c
