#include "layers/detection/multibox_loss_layer.hpp"

#include <cfloat>
#include <cmath>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/indexing.hpp"
#include "kernels/sigmoid_loss.hpp"
#include "kernels/softmax.hpp"
#include "layers/detection/smooth_l1.hpp"
#include "layers/loss/labels.hpp"
#include "layers/loss/soft_targets.hpp"

namespace caffe {
namespace {

kernels::Mining::Kind MiningKindOf(const MultiBoxLossParameter& param) {
  const bool mines = param.mining_type() != MultiBoxLossParameter::NONE;
  const bool older_says_no = param.has_do_neg_mining() && !param.do_neg_mining();
  DOPPIO_REQUIRE(
      !param.has_do_neg_mining() || !param.has_mining_type() || param.do_neg_mining() == mines,
      "do_neg_mining and mining_type disagree. Keep only mining_type.");
  if (!mines || older_says_no) {
    return kernels::Mining::kAll;
  }
  DOPPIO_REQUIRE(param.share_location(),
                 "mining needs share_location: true. Set that, or mining_type: NONE.");
  return param.mining_type() == MultiBoxLossParameter::HARD_EXAMPLE ? kernels::Mining::kHardest
                                                                    : kernels::Mining::kNegatives;
}

kernels::Mining MiningOf(const MultiBoxLossParameter& param) {
  kernels::Mining mining = {};
  mining.kind = MiningKindOf(param);
  mining.ratio = param.neg_pos_ratio();
  mining.overlap_limit = param.neg_overlap();
  mining.count = param.sample_size();
  if (param.has_nms_param()) {
    mining.suppression = SuppressionOf(param.nms_param());
  }
  mining.suppress_by_prior = param.use_prior_for_nms();
  DOPPIO_REQUIRE(mining.ratio >= 0 && std::isfinite(mining.ratio),
                 "neg_pos_ratio is {}, but must be 0 or more.", mining.ratio);
  DOPPIO_REQUIRE(mining.kind != kernels::Mining::kHardest || mining.count > 0,
                 "sample_size is {}, but must be at least 1.", mining.count);
  return mining;
}

kernels::TargetRules TargetRulesOf(const MultiBoxLossParameter& param) {
  DOPPIO_REQUIRE(param.background_label_id() < param.num_classes(),
                 "num_classes is {}, but must count the background too, whose label is {}.",
                 param.num_classes(), param.background_label_id());
  DOPPIO_REQUIRE(
      !param.map_object_to_agnostic() ||
          (param.num_classes() == 2 && param.background_label_id() == 0),
      "map_object_to_agnostic needs num_classes 2 and background_label_id 0, not {} and {}.",
      param.num_classes(), param.background_label_id());
  kernels::TargetRules rules = {};
  rules.coding = CodingOf(param.code_type(), param.encode_variance_in_target(), BoxUnit::kFraction);
  rules.background = static_cast<int>(param.background_label_id());
  rules.one_class = param.map_object_to_agnostic();
  rules.logistic = param.conf_loss_type() == MultiBoxLossParameter::LOGISTIC;
  rules.squared = param.loc_loss_type() == MultiBoxLossParameter::L2;
  rules.only_inside = param.bp_inside();
  rules.matching.by_prior = param.use_prior_for_matching();
  rules.matching.many_priors = param.match_type() == MultiBoxLossParameter::PER_PREDICTION;
  rules.matching.least_overlap = param.overlap_threshold();
  rules.matching.skip_crossing = param.ignore_cross_boundary_bbox();
  rules.matching.with_difficult = param.use_difficult_gt();
  rules.mining = MiningOf(param);
  return rules;
}

// The rows at `indices`, where a row runs along the last axis.
Tensor PickedRows(const Context& context, const Tensor& x, const Tensor& indices) {
  const int64_t width = x.size(-1);
  return kernels::Gather(context, context.Reshaped(x, {x.count() / width, width}), indices);
}

// Each of these gives a summed loss, and its gradient in the rows that it is given.

Penalty OffsetLoss(const Context& context, const Tensor& rows, const kernels::PriorTargets& targets,
                   bool squared, double weight) {
  const Tensor errors = kernels::Multiply(
      context, kernels::Subtract(context, rows, targets.offsets), targets.weights);
  const Penalty each = SmoothL1(context, errors, 1, squared ? HUGE_VAL : 1);
  return {
      kernels::Scaled(context, kernels::SumTo(context, each.value, {}), weight),
      kernels::Scaled(context, kernels::Multiply(context, each.slope, targets.weights), weight)};
}

Penalty ScoreLoss(const Context& context, const Tensor& rows, const Tensor& classes,
                  bool logistic) {
  const kernels::Labels labels = {classes, 1, true, -1};
  const Tensor one = context.Full({}, rows.type(), 1);
  if (logistic) {
    const kernels::Targets targets = {kernels::OneHot(context, labels, rows.shape()), false, 0};
    return {kernels::SigmoidLoss(context, rows, targets).sum,
            kernels::SigmoidLossGradient(context, rows, targets, one)};
  }
  const Tensor probabilities = kernels::Softmax(context, rows, 1);
  return {kernels::LabelLogLoss(context, probabilities, labels, FLT_MIN).sum,
          kernels::SoftmaxLossGradient(context, probabilities, labels, one)};
}

}  // namespace

template <typename Dtype>
void MultiBoxLossLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  LossLayer<Dtype>::LayerSetUp(bottom, top);
  RefuseSoftTargets(this->layer_param_.loss_param());
  rules_ = TargetRulesOf(this->layer_param_.multibox_loss_param());
  if (this->layer_param_.propagate_down().empty()) {
    for (size_t i = 0; i < bottom.size(); ++i) {
      this->layer_param_.add_propagate_down(AllowForceBackward(i));
    }
  }
}

template <typename Dtype>
void MultiBoxLossLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const MultiBoxLossParameter& param = this->layer_param_.multibox_loss_param();
  shapes_ = PriorShapes(bottom[0]->dims(), bottom[1]->dims(), bottom[2]->dims(),
                        param.num_classes(), param.share_location(), /*needs_variances=*/true);
  RequireObjectRows(bottom[3]->dims());
  top[0]->Resize({});
}

template <typename Dtype>
void MultiBoxLossLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const kernels::PriorPredictions predictions = shapes_.Read(context, DataTensors(bottom));
  const kernels::PriorTargets targets =
      kernels::MatchPriors(context, predictions, bottom[3]->data_tensor(), rules_);
  const Penalty located =
      OffsetLoss(context, PickedRows(context, predictions.offsets, targets.located), targets,
                 rules_.squared, this->layer_param_.multibox_loss_param().loc_weight());
  const Penalty scored = ScoreLoss(context, PickedRows(context, predictions.scores, targets.scored),
                                   targets.labels, rules_.logistic);
  const Tensor divisor =
      LossDivisor(context, NormalizationOf(this->layer_param_.loss_param(), LossParameter::VALID),
                  shapes_.scores[0], shapes_.scores[1],
                  context.Full({}, ElementTypeOf<Dtype>(), targets.located.count()));
  top[0]->set_data(
      kernels::Divide(context, kernels::Add(context, located.value, scored.value), divisor));
  this->Save({located.slope, scored.slope, targets.located, targets.scored, divisor});
}

template <typename Dtype>
void MultiBoxLossLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                            const vector<bool>& propagate_down,
                                            const Blobs<Dtype>& bottom) {
  this->RefuseTargetGradients(propagate_down);
  const Context& context = this->context();
  const Tensor factor = kernels::Divide(context, top[0]->diff_tensor(), this->saved(4));
  for (const int i : {0, 1}) {
    if (propagate_down[i]) {
      const Tensor rows = kernels::Multiply(context, this->saved(i), factor);
      bottom[i]->set_diff(kernels::ScatterAdd(context, rows, this->saved(2 + i),
                                              bottom[i]->dims().count() / rows.size(1)));
    }
  }
}

DOPPIO_LAYER(MultiBoxLoss, kOnHost);

}  // namespace caffe
