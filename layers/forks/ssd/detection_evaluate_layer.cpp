#include "layers/forks/ssd/detection_evaluate_layer.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "data/annotated/resizing.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "framework/state_part.hpp"
#include "graph/ops/detection/detections.hpp"
#include "io/file.hpp"
#include "io/text/lists.hpp"
#include "layers/detection/prior_bottoms.hpp"

namespace caffe {
namespace {

// From lines of a name, a height and a width.
vector<kernels::OriginalImage> ReadOriginalImages(const string& path,
                                                  const ResizeParameter& resize) {
  vector<kernels::OriginalImage> originals;
  for (const ListedImage& image : ReadSizeList(path)) {
    const vector<double>& size = image.labels;
    const auto is_side = [](double side) { return side >= 1 && side <= kLongestSide; };
    DOPPIO_REQUIRE(size.size() == 2 && is_side(size[0]) && is_side(size[1]),
                   "{}:{}: a line of name_size_file must have a name, a height and a width.", path,
                   image.line);
    originals.push_back({static_cast<float>(size[0]), static_cast<float>(size[1]),
                         ImageArea(resize, static_cast<int>(size[0]), static_cast<int>(size[1]))});
  }
  return originals;
}

vector<float> CocoOverlaps(const DetectionEvaluateParameter& param) {
  if (!param.coco()) {
    return {};
  }
  if (param.has_overlap_threshold()) {
    return {param.overlap_threshold()};
  }
  return {0.5F, 0.55F, 0.6F, 0.65F, 0.7F, 0.75F, 0.8F, 0.85F, 0.9F, 0.95F};
}

}  // namespace

template <typename Dtype>
void DetectionEvaluateLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom,
                                               const Blobs<Dtype>& top) {
  const DetectionEvaluateParameter& param = this->layer_param_.detection_evaluate_param();
  DOPPIO_REQUIRE(param.num_classes() > 0, "it needs num_classes, which counts the background too.");
  DOPPIO_REQUIRE(param.overlap_threshold() > 0, "overlap_threshold is {}, but must be above 0.",
                 param.overlap_threshold());
  const bool has_background = !param.coco() || param.has_background_label_id();
  kernels::EvaluationRules rules = {
      param.num_classes(),
      has_background ? param.background_label_id() : param.num_classes(),
      param.overlap_threshold(),
      param.evaluate_difficult_gt(),
      {},
      CocoOverlaps(param)};
  if (param.has_resize_param()) {
    CheckResizing(param.resize_param());
  }
  if (!param.name_size_file().empty()) {
    rules.originals = ReadOriginalImages(
        FindFile(param.name_size_file(), this->layer_param_.source_location().file()),
        param.resize_param());
  }
  rules_ = std::make_shared<kernels::EvaluationRules>(std::move(rules));
  images_seen_ = 0;
}

template <typename Dtype>
void DetectionEvaluateLayer<Dtype>::Lower(Lowering& g) {
  const Shape found = g.bottom(0).shape();
  DOPPIO_REQUIRE(found.rank() >= 2 && found[found.Axis(-1)] == 7,
                 "its first bottom must have DetectionOutput's rows of 7, but is {}.", found);
  RequireObjectRows(g.bottom(1).shape());
  const graph::Value seen = g.ReadState({Shape(), ElementType::kInt64}, [this] {
    return Tensor::FromVector<int64_t>({}, {images_seen_});
  });
  const graph::DetectionMatches verdicts =
      graph::EvaluateDetections(g.bottom(0), g.bottom(1), seen, rules_);
  g.set_top(0, verdicts.rows);
  g.WriteState(verdicts.images, [this](const Tensor& images) {
    // The net notes the data's batch size here: the rows do not show a last image that is empty.
    images_seen_ += std::max<int64_t>(*images.data<int64_t>(),
                                      this->layer_param_.detection_evaluate_param().batch_size());
  });
}

template <typename Dtype>
void DetectionEvaluateLayer<Dtype>::RestoreState(const StatePart& state) {
  images_seen_ = CountOf(state, 0);
}

DOPPIO_LAYER(DetectionEvaluate, kNoGradient | kOnHost | kDataDependentShape,
             LayerKind::kDetectionMetric);

}  // namespace caffe
