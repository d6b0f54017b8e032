#include "report/review/class_scores.hpp"

#include "framework/layer_kinds.hpp"
#include "framework/option_blocks.hpp"

namespace caffe {

const LayerParameter* ClassificationMetricOf(const NetParameter& net) {
  const LayerParameter* judge = nullptr;
  for (const LayerParameter& layer : net.layer()) {
    // A loss that weighs mistakes by a matrix need not favour the likeliest class.
    if (layer.bottom_size() >= 2 && IsKind(layer, LayerKind::kReadsClassLabels) &&
        !ReadsBlock(layer.type(), "infogain_loss_param")) {
      judge = &layer;
    }
  }
  return judge;
}

bool IsEvaluatedLabel(float label, int64_t classes, const LayerParameter& judge) {
  const auto ignores = [&](const auto& options) {
    return options.has_ignore_label() && options.ignore_label() == label;
  };
  return label >= 0 && label < classes &&
         !(judge.accuracy_param().has_ignore_label() ? ignores(judge.accuracy_param())
                                                     : ignores(judge.loss_param()));
}

}  // namespace caffe
