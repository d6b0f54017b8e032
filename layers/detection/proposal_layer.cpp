#include "layers/detection/proposal_layer.hpp"

#include <cmath>

#include "base/check.hpp"
#include "framework/registry.hpp"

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
void ProposalLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape& scores = bottom[0]->dims();
  const Shape& offsets = bottom[1]->dims();
  const auto anchors = static_cast<int64_t>(rules_.anchors.size());
  DOPPIO_REQUIRE(
      scores.rank() == 4 && scores[1] == 2 * anchors && offsets == scores.With(1, 4 * anchors),
      "its ratios and scales give {} anchors, which need maps of {} and {} channels, but its first "
      "two bottoms are {} and {}. Give the ratios and scales that the model was trained with.",
      anchors, 2 * anchors, 4 * anchors, scores, offsets);
  const int64_t numbers = bottom[2]->dims().count();
  DOPPIO_REQUIRE(numbers == 3 || numbers == 3 * scores[0],
                 "its third bottom must hold each image's height, width and scale, but is {}.",
                 bottom[2]->dims());
  top[0]->Resize({1, 5});
  if (top.size() > 1) {
    top[1]->Resize({1, 1});
  }
}

template <typename Dtype>
void ProposalLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const auto anchors = static_cast<int64_t>(rules_.anchors.size());
  const Tensor images =
      context.Reshaped(bottom[2]->data_tensor(), {bottom[2]->dims().count() / 3, 3});
  const kernels::Proposals proposals =
      kernels::Propose(context, bottom[0]->data_tensor().Slice(1, anchors, anchors),
                       bottom[1]->data_tensor(), images.Broadcast({bottom[0]->num(), 3}), rules_);
  for (size_t i = 0; i < top.size(); ++i) {
    const Tensor& rows = i == 0 ? proposals.regions : proposals.scores;
    top[i]->Resize(rows.shape());
    top[i]->set_data(rows);
  }
}

DOPPIO_LAYER(Proposal, kNoGradient | kOnHost);

}  // namespace caffe
