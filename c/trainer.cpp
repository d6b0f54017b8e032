#include "c/trainer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "c/status.hpp"
#include "solvers/freezing.hpp"
#include "solvers/statistics.hpp"

namespace caffe::c {
namespace {

// PyTorch's. With Caffe's 0.999, stored statistics would lag far behind a short run.
constexpr float kBatchNormDecay = 0.9;

const doppio_train_options& Checked(const doppio_train_options& options) {
  DOPPIO_REQUIRE(std::all_of(std::begin(options.reserved), std::end(options.reserved),
                             [](uint64_t word) { return word == 0; }),
                 "`reserved` is not zero. Start from zeroed options, as `= {{0}}` gives.");
  DOPPIO_REQUIRE(options.freeze == nullptr || options.freeze_count > 0,
                 "freeze is set, but freeze_count is 0. Set it to the number of names.");
  return options;
}

void RequireFloatWeights(const Model& model) {
  DOPPIO_REQUIRE(!model.is_int8(), "the model runs in int8. Train the float model instead.");
}

SolverParameter FrozenLayersIn(const doppio_train_options& options) {
  SolverParameter frozen;
  frozen.mutable_source_location()->set_file("doppio_train_options");
  for (size_t i = 0; i < options.freeze_count; ++i) {
    frozen.add_freeze(NotNull(NotNull(options.freeze, "freeze")[i], "freeze[i]"));
  }
  return frozen;
}

// A deploy net tells BatchNorm to use its stored statistics, whatever the phase.
NetParameter ForTraining(NetParameter net, const SolverParameter& frozen) {
  net.mutable_state()->set_phase(TRAIN);
  for (LayerParameter& layer : *net.mutable_layer()) {
    if (layer.type() == "BatchNorm") {
      BatchNormParameter& options = *layer.mutable_batch_norm_param();
      options.clear_use_global_stats();
      options.set_moving_average_fraction(
          std::min(options.moving_average_fraction(), kBatchNormDecay));
    }
  }
  FreezeStatistics(frozen, &net);
  return net;
}

// BatchNorm keeps sums over as many as 1000 batches, which a short run would hardly move. Dividing
// the sums and their count by a power of two changes no result.
void ShortenMemoryOfStatistics(Net<float>* net) {
  for (const auto& layer : net->layers()) {
    const LayerParameter& param = layer->layer_param();
    if (param.type() != "BatchNorm" || layer->blobs().size() != 3 ||
        param.batch_norm_param().use_global_stats()) {
      continue;
    }
    const double excess = layer->blobs()[2]->data_tensor().Item() * (1 - kBatchNormDecay);
    for (size_t i = 0; i < 3 && excess >= 2; ++i) {
      layer->blobs()[i]->scale_data(std::exp2(-std::floor(std::log2(excess))));
    }
  }
}

// A ReLU or a max can hide such a value from the loss, but not from BatchNorm's statistics.
void RequireFiniteInputs(const Net<float>& net) {
  for (const int id : net.input_blob_indices()) {
    const Blob<float>& input = *net.blobs()[id];
    DOPPIO_REQUIRE(
        IsInteger(input.type()) || kernels::AllFinite(net.context(), input.data_tensor()),
        "the input \"{}\" has a value that is not finite.", net.blob_names()[id]);
  }
}

}  // namespace

Trainer::Trainer(std::shared_ptr<const Model> model, const doppio_train_options& options)
    : model_(std::move(model)),
      optimizer_(Checked(options)),
      objective_(*model_, options),
      frozen_(FrozenLayersIn(options)),
      net_(ForTraining(objective_.Definition(), frozen_)) {
  RequireFloatWeights(*model_);
  net_.ShareTrainedLayersWith(&model_->net());
  FreezeWeights(frozen_, &net_);
  DOPPIO_REQUIRE(std::any_of(net_.params_lr().begin(), net_.params_lr().end(),
                             [](float lr_mult) { return lr_mult != 0; }),
                 "the model has no weights to train, or they are all frozen.");
  net_.KeepOnly({Objective::kLoss}, Net<float>::kForwardAndBackward);
  ShortenMemoryOfStatistics(&net_);
}

float Trainer::Step(const Tensor& targets) {
  RequireFloatWeights(*model_);
  net_.set_tensor(Objective::kTargets, objective_.CheckedTargets(targets));
  model_->Feed(&net_);
  RequireFiniteInputs(net_);

  // The forward pass moves these before it is known whether the step is sound.
  map<Blob<float>*, Tensor> statistics;
  for (const int id : StatisticsOf(net_)) {
    Blob<float>* const blob = net_.learnable_params()[id];
    statistics[blob] = blob->data_tensor().Clone();
  }
  try {
    return RunAndUpdate();
  } catch (...) {
    for (const auto& [blob, value] : statistics) {
      blob->set_data(value);
    }
    throw;
  }
}

float Trainer::RunAndUpdate() {
  net_.ClearParamDiffs();
  float loss = 0;
  net_.Forward(&loss);
  DOPPIO_REQUIRE(std::isfinite(loss),
                 "the loss is {}. Lower the learning rate, or scale the inputs.", loss);
  for (const int id : StatisticsOf(net_)) {
    DOPPIO_REQUIRE(
        kernels::AllFinite(net_.context(), net_.learnable_params()[id]->data_tensor()),
        "the batch's statistics overflow. Lower the learning rate, or scale the inputs.");
  }
  net_.Backward();
  optimizer_.Update(&net_);
  return loss;
}

}  // namespace caffe::c
