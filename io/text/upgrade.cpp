#include "io/text/upgrade.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/text.hpp"
#include "io/text/source_location.hpp"

namespace caffe {
namespace {

// Four, or in C3D's nets five.
int DimsOfAnInput(const NetParameter& net) {
  const auto takes_clips = [](const LayerParameter& layer) {
    return layer.has_convolution3d_param() || layer.has_pooling3d_param();
  };
  const bool has_clips = net.input_dim_size() == 5 * net.input_size() &&
                         std::any_of(net.layer().begin(), net.layer().end(), takes_clips);
  return has_clips ? 5 : 4;
}

bool IsOldBatchNorm(const LayerParameter& layer) {
  return layer.type() == "BatchNorm" && layer.param_size() == 3;
}

void RequireShapesForInputs(const NetParameter& net) {
  const bool by_shape = net.input_shape_size() > 0;
  const int given = by_shape ? net.input_shape_size() : net.input_dim_size();
  const int needed = net.input_size() * (by_shape ? 1 : DimsOfAnInput(net));
  if (given < needed) {
    FailAt(net.source_location(),
           fmt::format("the net has {}, and so needs {}, but has {}.",
                       Counted(net.input_size(), "input"),
                       Counted(needed, by_shape ? "input_shape" : "input_dim"), given));
  }
}

LayerParameter InputLayerOf(const NetParameter& net) {
  RequireShapesForInputs(net);
  LayerParameter layer;
  layer.set_name("input");
  layer.set_type("Input");
  *layer.mutable_top() = net.input();
  const int dims = DimsOfAnInput(net);
  for (int i = 0; i < net.input_size(); ++i) {
    BlobShape* shape = layer.mutable_input_param()->add_shape();
    if (net.input_shape_size() > 0) {
      *shape = net.input_shape(i);
    } else {
      for (int axis = 0; axis < dims; ++axis) {
        shape->add_dim(net.input_dim(i * dims + axis));
      }
    }
  }
  if (net.has_source_location()) {
    *layer.mutable_source_location() = net.source_location();
  }
  return layer;
}

}  // namespace

void UpgradeNet(NetParameter* net) {
  UpgradeV0Layers(net);
  UpgradeNetDataTransformation(net);
  UpgradeV1Layers(net);
  UpgradeNetInput(net);
  UpgradeNetBatchNorm(net);
  UpgradeForkMeanings(net);
}

void UpgradeSolver(SolverParameter* solver) {
  UpgradeSolverType(solver);
  if (solver->has_net_param()) {
    UpgradeNet(solver->mutable_net_param());
  }
  if (solver->has_train_net_param()) {
    UpgradeNet(solver->mutable_train_net_param());
  }
  for (NetParameter& net : *solver->mutable_test_net_param()) {
    UpgradeNet(&net);
  }
}

bool NetNeedsInputUpgrade(const NetParameter& net) { return net.input_size() > 0; }

void UpgradeNetInput(NetParameter* net) {
  if (!NetNeedsInputUpgrade(*net)) {
    return;
  }
  if (net->input_shape_size() > 0 || net->input_dim_size() > 0) {
    auto& layers = *net->mutable_layer();
    layers.Add(InputLayerOf(*net));
    std::rotate(layers.pointer_begin(), layers.pointer_end() - 1, layers.pointer_end());
  }
  net->clear_input();
  net->clear_input_shape();
  net->clear_input_dim();
}

bool NetNeedsBatchNormUpgrade(const NetParameter& net) {
  return std::any_of(net.layer().begin(), net.layer().end(), IsOldBatchNorm);
}

void UpgradeNetBatchNorm(NetParameter* net) {
  for (LayerParameter& layer : *net->mutable_layer()) {
    if (IsOldBatchNorm(layer)) {
      for (ParamSpec& spec : *layer.mutable_param()) {
        spec.set_lr_mult(0);
        spec.set_decay_mult(0);
      }
    }
  }
}

bool SolverNeedsTypeUpgrade(const SolverParameter& solver) { return solver.has_solver_type(); }

bool UpgradeSolverType(SolverParameter* solver) {
  static constexpr std::array kTypesByNumber = {"SGD",     "Nesterov", "AdaGrad",
                                                "RMSProp", "AdaDelta", "Adam"};
  if (!SolverNeedsTypeUpgrade(*solver)) {
    return false;
  }
  if (solver->has_type()) {
    FailAt(solver->source_location(),
           "the solver has both type and its old spelling solver_type. Remove solver_type.");
  }
  solver->set_type(kTypesByNumber.at(solver->solver_type()));
  solver->clear_solver_type();
  return true;
}

}  // namespace caffe
