#include "layers/forks/rcnn/proposal_layer.hpp"

#include <cmath>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/detection/detections.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
namespace {

vector<float> AnchorFactors(const char* name, const google::protobuf::RepeatedField<float>& given,
                            const vector<float>& usual) {
  for (const float value : given) {
    DOPPIO_REQUIRE(value > 0, "a {} is {}, but must be above 0.", name, value);
  }
  return given.empty() ? usual : vector<float>(given.begin(), given.end());
}

// Around a square of base_size: each ratio of height to width, at each scale. Before scaling, the
// sides are rounded to whole pixels, and halves to even ones.
vector<Box> AnchorsOf(const ProposalParameter& param) {
  const auto base = static_cast<double>(param.base_size());
  const auto centre = static_cast<float>((base - 1) / 2);
  vector<Box> anchors;
  for (const double ratio : AnchorFactors("ratio", param.ratio(), {0.5, 1, 2})) {
    const double width = std::nearbyint(base / std::sqrt(ratio));
    const double height = std::nearbyint(width * ratio);
    for (const float scale : AnchorFactors("scale", param.scale(), {8, 16, 32})) {
      anchors.push_back(BoxAround(centre, centre, static_cast<float>(width * scale - 1),
                                  static_cast<float>(height * scale - 1)));
    }
  }
  return anchors;
}

int64_t LimitOrAll(int64_t limit) { return limit > 0 ? limit : -1; }

}  // namespace

template <typename Dtype>
void ProposalLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const ProposalParameter& param = this->layer_param_.proposal_param();
  DOPPIO_REQUIRE(param.feat_stride() > 0 && param.base_size() > 0,
                 "feat_stride and base_size are {} and {}. Set both to 1 or more.",
                 param.feat_stride(), param.base_size());
  DOPPIO_REQUIRE(param.nms_thresh() >= 0, "nms_thresh is {}, but must be 0 or more.",
                 param.nms_thresh());
  rules_ = {
      AnchorsOf(param),
      static_cast<float>(param.feat_stride()),
      static_cast<float>(param.min_size()),
      {param.nms_thresh(), 1, LimitOrAll(param.pre_nms_topn()), LimitOrAll(param.post_nms_topn())}};
}

template <typename Dtype>
void ProposalLayer<Dtype>::Lower(Lowering& g) {
  const Shape scores = g.bottom(0).shape();
  const Shape offsets = g.bottom(1).shape();
  const auto anchors = static_cast<int64_t>(rules_.anchors.size());
  DOPPIO_REQUIRE(
      scores.rank() == 4 && scores[1] == 2 * anchors && offsets == scores.With(1, 4 * anchors),
      "its ratios and scales give {} anchors, which need maps of {} and {} channels, but its first "
      "two bottoms are {} and {}. Give the ratios and scales that the model was trained with.",
      anchors, 2 * anchors, 4 * anchors, scores, offsets);
  const graph::Value sizes = g.bottom(2);
  DOPPIO_REQUIRE(sizes.count() == 3 || sizes.count() == 3 * scores[0],
                 "its third bottom must hold each image's height, width and scale, but is {}.",
                 sizes.shape());
  const graph::Value images =
      graph::Expand(graph::Reshape(sizes, {sizes.count() / 3, 3}), {scores[0], 3});
  const graph::Proposals proposals =
      graph::Propose(graph::Slice(g.bottom(0), 1, anchors, anchors), g.bottom(1), images, rules_);
  g.set_top(0, proposals.regions);
  if (g.top_count() > 1) {
    g.set_top(1, proposals.scores);
  }
}

DOPPIO_LAYER(Proposal, kNoGradient | kOnHost | kDataDependentShape, LayerKind::kGivesRegions);

}  // namespace caffe
