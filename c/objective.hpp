#pragma once

#include "c/doppio.h"
#include "c/model.hpp"

namespace caffe::c {

// A loss on one of a model's blobs.
class Objective {
 public:
  // The names of the blobs that it adds.
  static constexpr const char* kTargets = "fit.targets";
  static constexpr const char* kLoss = "fit.loss";

  // The model outlives it.
  Objective(const Model& model, const doppio_train_options& options);

  // The model's layers up to that blob, and then those of the loss.
  NetParameter Definition() const;
  // The value for kTargets. Throws BadArgument unless `targets` suit the model's present inputs.
  Tensor CheckedTargets(const Tensor& targets);

 private:
  const Shape& output_shape() const { return shape_net_.blob(output_).dims(); }
  // `given` is the option class_axis.
  int ClassAxis(int given) const;
  Shape TargetShape() const;
  void CheckValues(const vector<float>& targets) const;

  const Model& model_;
  doppio_loss loss_;
  string output_;
  NetParameter layers_;
  Net<float> shape_net_;  // Of `layers_`. It never runs, and only works out shapes.
  int class_axis_ = 0;
};

}  // namespace caffe::c
