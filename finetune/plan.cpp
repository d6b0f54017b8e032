#include "finetune/plan.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace caffe {
namespace {

using builder::Graph;

Graph LayersOf(const Backbone& backbone) {
  Graph graph;
  for (LayerParameter layer : backbone.net.layer()) {
    layer.clear_blobs();
    graph << builder::AnyLayer(layer);
  }
  return graph;
}

// Has each weight of the head learn `gain` times as fast as the backbone's. `built` has those
// layers, and tells how many weights each has.
void SpeedUpHead(const Net<float>& built, const Backbone& backbone, double gain,
                 NetParameter* net) {
  std::set<std::string> pretrained;
  for (const LayerParameter& layer : backbone.net.layer()) {
    pretrained.insert(layer.name());
  }
  for (LayerParameter& layer : *net->mutable_layer()) {
    if (pretrained.count(layer.name()) > 0 || !built.has_layer(layer.name())) {
      continue;
    }
    const auto made = built.layer_by_name(layer.name());
    *layer.mutable_param() = made->layer_param().param();
    for (int i = 0; i < static_cast<int>(made->blobs().size()); ++i) {
      ParamSpec& spec = i < layer.param_size() ? *layer.mutable_param(i) : *layer.add_param();
      spec.set_lr_mult(static_cast<float>(spec.lr_mult() * gain));
    }
  }
}

SolverParameter SolverFor(const Recipe& recipe) {
  constexpr double kMostTests = 10;
  constexpr double kWarmUpShare = 0.1;
  SolverParameter solver;
  solver.set_net(kNetFile);
  solver.add_weights(kStartWeightsFile);
  solver.set_type("AdamW");
  solver.set_base_lr(static_cast<float>(recipe.rate));
  solver.set_weight_decay(static_cast<float>(recipe.weight_decay));
  solver.set_lr_policy("cosine");
  solver.set_max_epochs(static_cast<float>(recipe.epochs));
  solver.set_warmup_epochs(static_cast<float>(kWarmUpShare * recipe.epochs));
  solver.set_test_interval_epochs(static_cast<float>(std::ceil(recipe.epochs / kMostTests)));
  solver.set_test_initialization(false);
  solver.set_snapshot_epochs(solver.test_interval_epochs());
  solver.set_snapshot_keep(1);
  solver.set_snapshot_best(true);
  solver.set_display(20);
  solver.set_average_loss(20);
  solver.set_random_seed(1);
  return solver;
}

}  // namespace

Plan PlanFor(const Task& task, const Backbone& backbone, const Recipe& recipe) {
  const Graph body = LayersOf(backbone);
  const Head head = task.HeadOn(backbone);
  const auto data = [&](Phase phase, int64_t images) {
    const auto batch_size = static_cast<int>(std::min<int64_t>(recipe.batch_size, images));
    return builder::AnyLayer(task.DataLayer(phase, backbone, batch_size)).OnlyIn(phase);
  };
  Graph training("finetune");
  training << data(TRAIN, task.data().training_images) << data(TEST, task.data().validation_images)
           << body << head.shared << head.training;
  Graph deployment("finetune");
  deployment << builder::Input(backbone.input, {1, backbone.channels, backbone.size, backbone.size})
             << body << head.shared << head.deployment;
  Plan plan = {training.Definition(), deployment.Definition(), SolverFor(recipe), backbone.net,
               task.data().lists};
  SpeedUpHead(*deployment.Build(), backbone, recipe.head_rate / recipe.rate, &plan.net);
  for (NetParameter* const net : {&plan.net, &plan.deploy}) {
    net->mutable_class_name()->Assign(task.data().class_names.begin(),
                                      task.data().class_names.end());
  }
  return plan;
}

void StartHeadFrom(const NetParameter& earlier, Plan* plan) {
  const auto& names = plan->deploy.class_name();
  if (!std::equal(names.begin(), names.end(), earlier.class_name().begin(),
                  earlier.class_name().end())) {
    return;
  }
  // One backbone, one task and the same classes give a layer's name the same weights' shapes.
  std::set<std::pair<std::string, std::string>> planned;
  for (const LayerParameter& layer : plan->deploy.layer()) {
    planned.emplace(layer.name(), layer.type());
  }
  for (const LayerParameter& layer : earlier.layer()) {
    if (layer.name().rfind(kHeadPrefix, 0) == 0 && !layer.blobs().empty() &&
        planned.count({layer.name(), layer.type()}) > 0) {
      *plan->start_weights.add_layer() = layer;
    }
  }
}

}  // namespace caffe
