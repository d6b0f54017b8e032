#include <algorithm>

#include <fmt/format.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "tools/predict/masks.hpp"
#include "tools/predict/output_sinks.hpp"
#include "tools/terminal/results.hpp"

namespace caffe {
namespace {

// Of an array. Images are all shown, since each was asked for by name.
constexpr int64_t kShownItems = 10;

class TextPrinter : public PredictionSink {
 public:
  void Add(const PredictedBatch& batch) override {
    for (const Prediction& output : batch.outputs) {
      if (output.is_decoded) {
        continue;
      }
      if (output.has_detections()) {
        PrintDetections(output, batch);
      } else if (output.kind == Prediction::kScores) {
        PrintClasses(output, batch);
      } else if (output.kind == Prediction::kPixelScores && output.has_items(batch.items)) {
        PrintMasks(output, batch);
      } else if (batch.images.empty()) {
        PrintValues(output.blob, output.value, "");
      } else {
        PrintByImage(output, batch);
      }
    }
  }

 private:
  static void PrintValues(const std::string& blob, const Tensor& value, const std::string& ending) {
    if (value.count() == 0) {
      PrintLine("{}: {}, with no elements{}", blob, value.shape(), ending);
      return;
    }
    if (value.count() == 1) {
      PrintLine("{} = {}{}", blob,
                IsInteger(value.type()) ? ExactElements(value)[0].dump()
                                        : fmt::format("{:g}", value.Item()),
                ending);
      return;
    }
    const ValueSummary summary = Summarize(value);
    PrintLine("{}: {}, from {:.4g} to {:.4g}, mean {:.4g}{}", blob, value.shape(), summary.low,
              summary.high, summary.mean, ending);
  }

  static void PrintByImage(const Prediction& output, const PredictedBatch& batch) {
    for (int64_t item = 0; item < batch.items; ++item) {
      PrintValues(output.blob,
                  output.has_items(batch.items) ? output.value.Slice(0, item, 1) : output.value,
                  ", for " + batch.NameOf(item));
    }
  }

  static void PrintClasses(const Prediction& scores, const PredictedBatch& batch) {
    const int64_t rows = scores.value.size(0);
    const bool named = !batch.images.empty() && rows == batch.items;
    const int64_t shown = named ? rows : std::min(rows, kShownItems);
    PrintValues(scores.blob, scores.value,
                named || batch.images.empty() ? "" : ", for " + batch.NameOf(0));
    for (int64_t row = 0; row < shown; ++row) {
      PrintLine("  {}", named ? batch.NameOf(row) : fmt::format("item {}", row));
      for (const ScoredClass& each : TopClasses(scores, batch, row)) {
        PrintLine("  {:8.4f}  {}", each.score, scores.NameOf(each.index));
      }
    }
    if (shown < rows) {
      PrintLine("  and {} more, which --output=FILE.npz writes too", rows - shown);
    }
  }

  static void PrintMasks(const Prediction& scores, const PredictedBatch& batch) {
    const int64_t shown = batch.images.empty() ? std::min(batch.items, kShownItems) : batch.items;
    PrintValues(scores.blob, scores.value, "");
    for (int64_t item = 0; item < shown; ++item) {
      const PredictedMask mask = MaskOf(scores, batch, item);
      PrintLine("  {}: a mask of {} x {}", batch.NameOf(item), mask.height, mask.width);
      for (const ClassShare& each : SharesIn(mask, scores.classes)) {
        PrintLine("  {:7.2f}%  {}", 100 * each.share, scores.NameOf(each.index));
      }
    }
    if (shown < batch.items) {
      PrintLine("  and {} more, which --output=FILE.npz writes too", batch.items - shown);
    }
  }

  static void PrintDetections(const Prediction& output, const PredictedBatch& batch) {
    const int digits = batch.images.empty() ? 3 : 0;
    PrintLine("{}:", output.blob);
    for (int64_t item = 0; item < batch.items; ++item) {
      const std::vector<Detection> detections = DetectionsIn(output, batch, item);
      PrintLine("  {}: {}", batch.NameOf(item), Counted(detections.size(), "detection"));
      for (const Detection& box : detections) {
        PrintLine("  {1:8.4f}  {2}, from ({3:.{0}f}, {4:.{0}f}) to ({5:.{0}f}, {6:.{0}f})", digits,
                  box.found.score, output.NameOf(box.found.index), box.left, box.top, box.right,
                  box.bottom);
      }
    }
  }
};

}  // namespace

std::unique_ptr<PredictionSink> TextSink() { return std::make_unique<TextPrinter>(); }

}  // namespace caffe
