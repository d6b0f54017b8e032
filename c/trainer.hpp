#pragma once

#include <memory>

#include "c/model.hpp"
#include "c/objective.hpp"
#include "c/optimizer.hpp"

namespace caffe::c {

// What a doppio_trainer holds: a TRAIN net that shares a model's weights, and ends in a loss.
class Trainer {
 public:
  Trainer(std::shared_ptr<const Model> model, const doppio_train_options& options);

  Optimizer& optimizer() { return optimizer_; }
  // On the model's present inputs. Returns the loss before the update. If it throws, the model is
  // unchanged.
  float Step(const Tensor& targets);

 private:
  float RunAndUpdate();

  std::shared_ptr<const Model> model_;
  Optimizer optimizer_;
  Objective objective_;
  SolverParameter frozen_;  // Only its `freeze` is set.
  Net<float> net_;
};

}  // namespace caffe::c
