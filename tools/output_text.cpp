#include <algorithm>

#include <fmt/format.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "tools/class_names.hpp"
#include "tools/output_sinks.hpp"

namespace caffe {
namespace {

// Of an array. Pictures are all shown, since each was asked for by name.
constexpr int64_t kShownItems = 10;

class TextPrinter : public PredictionSink {
 public:
  void Add(const PredictedBatch& batch) override {
    for (const Prediction& output : batch.outputs) {
      if (output.has_detections()) {
        PrintDetections(output, batch);
      } else {
        PrintValues(output, batch);
      }
    }
  }

 private:
  void PrintValues(const Prediction& output, const PredictedBatch& batch) const {
    const bool lists_files =
        output.kind == Prediction::kScores && output.value.size(0) == batch.items;
    const std::string file =
        batch.pictures.size() == 1 && !lists_files ? ", for " + batch.pictures[0].file : "";
    if (output.value.count() <= 1) {
      fmt::print("{} = {:g}{}\n", ForTerminal(output.blob),
                 fmt::join(output.value.ToVector<float>(), ""), file);
      return;
    }
    const ValueSummary summary = Summarize(output.value);
    fmt::print("{}: {}, from {:.4g} to {:.4g}, mean {:.4g}{}\n", ForTerminal(output.blob),
               output.value.shape(), summary.low, summary.high, summary.mean, file);
    if (output.kind == Prediction::kScores) {
      PrintClasses(output, batch.pictures);
    }
  }

  void PrintClasses(const Prediction& scores, const std::vector<Picture>& pictures) const {
    const int64_t items = scores.value.size(0);
    const bool named = static_cast<int64_t>(pictures.size()) == items;
    const int64_t shown = named ? items : std::min(items, kShownItems);
    names_.WarnUnlessThereAre(scores.value.size(1));
    for (int64_t item = 0; item < shown; ++item) {
      fmt::print("  {}\n", named ? pictures[item].file : fmt::format("item {}", item));
      for (const ScoredClass& each : TopClasses(scores, item)) {
        fmt::print("  {:8.4f}  {}\n", each.score, ForTerminal(names_[each.index]));
      }
    }
    if (shown < items) {
      fmt::print("  and {} more, which --output=FILE.npz writes too\n", items - shown);
    }
  }

  void PrintDetections(const Prediction& output, const PredictedBatch& batch) const {
    const bool named = !batch.pictures.empty();
    const int digits = named ? 0 : 3;
    fmt::print("{}:\n", ForTerminal(output.blob));
    for (int64_t item = 0; item < batch.items; ++item) {
      const std::vector<Detection> detections = DetectionsIn(output, batch, item);
      fmt::print("  {}: {}\n", named ? batch.pictures[item].file : fmt::format("item {}", item),
                 Counted(detections.size(), "detection"));
      for (const Detection& box : detections) {
        fmt::print("  {1:8.4f}  {2}, from ({3:.{0}f}, {4:.{0}f}) to ({5:.{0}f}, {6:.{0}f})\n",
                   digits, box.found.score, ForTerminal(names_[box.found.index]), box.left, box.top,
                   box.right, box.bottom);
      }
    }
  }

  ClassNames names_;
};

}  // namespace

std::unique_ptr<PredictionSink> TextSink() { return std::make_unique<TextPrinter>(); }

}  // namespace caffe
