#include "layers/forks/ssd/multibox_loss_layer.hpp"

#include <cmath>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/detection/box_losses.hpp"
#include "graph/ops/elementwise.hpp"
#include "layers/detection/prior_bottoms.hpp"
#include "layers/loss/normalization.hpp"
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
void MultiBoxLossLayer<Dtype>::Lower(Lowering& g) {
  const MultiBoxLossParameter& param = this->layer_param_.multibox_loss_param();
  const graph::PriorPredictions predictions = PriorPredictionsOf(
      g.bottoms(), param.num_classes(), param.share_location(), /*needs_variances=*/true);
  RequireObjectRows(g.bottom(3).shape());
  this->RefuseTargetGradients(g);
  const graph::MatchedLoss loss =
      graph::MultiBoxLoss(predictions, g.bottom(3), rules_, param.loc_weight());
  const Shape scores = predictions.scores.shape();
  g.set_top(0, loss.sum / LossDivisor(this->layer_param_.loss_param(), LossParameter::VALID,
                                      scores[0], scores[1], loss.matches));
}

DOPPIO_LAYER(MultiBoxLoss, kOnHost, LayerKind::kLoss);
DOPPIO_READS_BLOCKS(MultiBoxLoss, "loss_param");

}  // namespace caffe
