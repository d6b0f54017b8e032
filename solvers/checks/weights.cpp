// Weights that would not be loaded, or would not learn.
#include <algorithm>

#include "base/text.hpp"
#include "solvers/checks/problems.hpp"
#include "solvers/option_place.hpp"

namespace caffe::checks {
namespace {

// Null unless one of the layer's blocks of options takes a weight_filler.
const FillerParameter* WeightFillerOf(const LayerParameter& layer) {
  vector<const google::protobuf::FieldDescriptor*> fields;
  LayerParameter::GetReflection()->ListFields(layer, &fields);
  for (const auto* field : fields) {
    if (field->is_repeated() || field->message_type() == nullptr) {
      continue;
    }
    const auto& block = LayerParameter::GetReflection()->GetMessage(layer, field);
    const auto* filler = field->message_type()->FindFieldByName("weight_filler");
    if (filler != nullptr && !filler->is_repeated() &&
        filler->message_type() == FillerParameter::descriptor()) {  // A user's may be anything.
      return &static_cast<const FillerParameter&>(block.GetReflection()->GetMessage(block, filler));
    }
  }
  return nullptr;
}

// A plain "constant" is taken as meant.
bool IsConstantByMistake(const FillerParameter& filler) {
  return !filler.has_type() || (filler.type() == "constant" && filler.has_std()) ||
         (filler.type() == "gaussian" && filler.std() == 0);
}

// A layer that only a test has may well be fixed, with a constant or a bilinear filler.
bool HasOnlyStartingValues(const LayerView& layer, bool loads_weights) {
  const FillerParameter* const filler = WeightFillerOf(layer.param);
  const bool is_random =
      filler != nullptr && filler->type() != "constant" && filler->type() != "bilinear";
  const BatchNormParameter& batch_norm = layer.param.batch_norm_param();
  const bool uses_batch = batch_norm.has_use_global_stats() && !batch_norm.use_global_stats();
  return layer.is_all_zeros && !uses_batch &&
         ((is_random && !loads_weights) || layer.is_all_zeros());
}

}  // namespace

Problems UnmatchedWeightFiles(const Job& job) {
  Problems problems;
  for (const string& file : job.unmatched_weight_files) {
    problems.push_back(Error("none of its layers has the name of a layer in the net, so nothing "
                             "would be loaded from it. `doppio inspect --weights` lists the names. "
                             "To train from scratch, leave the file out.")
                           .At(file));
  }
  return problems;
}

Problems UntrainedTestLayers(const Job& job) {
  vector<string> trained;
  for (const LayerView& layer : job.train_net.layers) {
    trained.push_back(layer.param.name());
  }
  Problems problems;
  for (const NetView& net : job.test_nets) {
    for (const LayerView& layer : net.layers) {
      const LayerParameter& param = layer.param;
      const bool is_shared = std::count(trained.begin(), trained.end(), param.name()) > 0 ||
                             (!param.param().empty() && !param.param(0).name().empty());
      const bool is_fixed = WeightFillerOf(param) != nullptr && !layer.is_trainable;
      if (!is_shared && !is_fixed && HasOnlyStartingValues(layer, job.loads_weights)) {
        problems.push_back(ProblemOf(layer,
                                     "the training net has no layer of this name, so the tests "
                                     "would run on untrained weights. Use one name in both nets.{}",
                                     DidYouMean(param.name(), trained)));
      }
    }
  }
  return problems;
}

Problems NoGradients(const Job& job) {
  const vector<LayerView>& layers = job.train_net.layers;
  const auto is_trainable = [](const LayerView& layer) { return layer.is_trainable; };
  const auto learns = [](const LayerView& layer) {
    return layer.is_trainable && layer.gets_gradients;
  };
  if (job.solver.base_lr() == 0 || job.has_callbacks ||
      std::none_of(layers.begin(), layers.end(), is_trainable) ||
      std::any_of(layers.begin(), layers.end(), learns)) {
    return {};
  }
  return {Error("the training net has no loss whose gradient reaches a weight, so it would not "
                "learn. Add a loss layer or a loss_weight, or set base_lr: 0 to run it as it is.")
              .At(PlaceOf(job.solver, job.solver.has_train_net() ? "train_net" : "net"))};
}

Problems MissingFillers(const Job& job) {
  Problems problems;
  for (const LayerView& layer : job.train_net.layers) {
    const FillerParameter* const filler = WeightFillerOf(layer.param);
    if (filler != nullptr && IsConstantByMistake(*filler) && layer.is_trainable &&
        layer.is_all_zeros && layer.is_all_zeros()) {
      problems.push_back(ProblemOf(
          layer,
          "it has no weight_filler, or one with no type or no spread, and no loaded weights, so it "
          "starts from all zeros and may never learn. Add weight_filler {{ type: \"xavier\" }}."));
    }
  }
  return problems;
}

}  // namespace caffe::checks
