#include "finetune/segmentation/decoder.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "finetune/head_layers.hpp"
#include "finetune/segmentation/classes.hpp"

namespace caffe::segmentation {
namespace {

using builder::AnyLayer;
using builder::Convolution;
using builder::From;
using builder::Graph;

// The finest map. The scores are enlarged from it.
constexpr int kFinestStride = 2;
// The coarsest that is made from the image.
constexpr int kCoarsestDetail = 4;

// The channels that the decoder has at a stride: few where there are many pixels.
int WidthAt(int stride) { return std::min(16 * stride, 128); }

AnyLayer EnlargedTo(const std::string& blob) {
  return AnyLayer("Interp", "interp_param { align_corners: false }").With(blob);
}

// Adds the maps that the backbone lacks to `graph`. Returns all of them, the finest first.
std::vector<FeatureMap> WithDetail(const Backbone& backbone, Graph* graph) {
  std::vector<FeatureMap> maps;
  *graph << From(backbone.input);
  for (int stride = kFinestStride; stride <= kCoarsestDetail && stride < backbone.maps[0].stride;
       stride *= 2) {
    maps.push_back({fmt::format("head.detail{}", stride), WidthAt(stride) / 2, stride});
    *graph << Normalized(Convolution(maps.back().channels, 3).Stride(2).Pad(1), maps.back().blob);
  }
  maps.insert(maps.end(), backbone.maps.begin(), backbone.maps.end());
  return maps;
}

// It leaves the chain at the scores.
AnyLayer Judge(const std::string& type, const std::string& block, const std::string& top) {
  AnyLayer judge(type,
                 fmt::format("top: '{}' {} {{ ignore_label: {} }}", top, block, kIgnoredLabel));
  judge.flow = builder::Node::Flow::kAside;
  return judge.With(kTargetsBlob).Named("head." + top);
}

}  // namespace

Head DecoderOn(const Backbone& backbone, int classes) {
  DOPPIO_REQUIRE(!backbone.maps.empty(), "the model has no feature maps to segment with.");
  Head head;
  const std::vector<FeatureMap> maps = WithDetail(backbone, &head.shared);
  head.shared << From(maps.back().blob);
  for (auto map = maps.rbegin() + 1; map != maps.rend(); ++map) {
    const std::string name = fmt::format("head.up{}", map->stride);
    const int width = WidthAt(map->stride);
    head.shared << builder::Sum(Normalized(Convolution(width, 1), name + ".coarse")
                                    << EnlargedTo(map->blob).Named(name + ".enlarged"),
                                From(map->blob)
                                    << Normalized(Convolution(width, 1), name + ".fine"))
                       .Named(name + ".sum")
                << Normalized(Convolution(width, 3).Pad(1), name);
  }
  head.shared << Convolution(classes, 1).Named("head.classes");
  head.deployment << From("head.classes")
                  << EnlargedTo(backbone.input).Options("top: 'scores'").Named("head.scores");
  head.training << head.deployment << Judge("IoU", "accuracy_param", "mean_iou").OnlyIn(TEST)
                << Judge("SoftmaxWithLoss", "loss_param", "softmax_loss")
                << Judge("DiceLoss", "loss_param", "dice_loss");
  return head;
}

}  // namespace caffe::segmentation
