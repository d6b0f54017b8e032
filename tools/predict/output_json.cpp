#include <cstdlib>
#include <utility>

#include <fmt/format.h>

#include "io/atomic_file.hpp"
#include "io/text/json.hpp"
#include "tools/predict/masks.hpp"
#include "tools/predict/output_sinks.hpp"

namespace caffe {
namespace {

// With a float's own digits, rather than those of the double that holds it.
Json Tidy(float value) { return std::strtod(fmt::format("{}", value).c_str(), nullptr); }

class JsonWriter : public PredictionSink {
 public:
  explicit JsonWriter(std::string path) : path_(std::move(path)) {}

  void Add(const PredictedBatch& batch) override {
    for (int64_t item = 0; item < batch.items; ++item) {
      Json entry = Json::object();
      if (!batch.images.empty()) {
        const InputImage& image = batch.images[item];
        entry = {{"file", image.file},
                 {"width", image.framing.original.width},
                 {"height", image.framing.original.height}};
      }
      for (const Prediction& output : batch.outputs) {
        entry["outputs"][output.blob] = OutputJson(output, batch, item);
      }
      items_ += items_.empty() ? "" : ",";
      items_ += JsonLine(entry);
      items_.pop_back();
    }
  }

  void Finish() override {
    const std::string all = fmt::format("{{\"items\":[{}]}}\n", items_);
    if (path_.empty()) {
      fmt::print("{}", all);
    } else {
      WriteFileAtomically(path_, all);
    }
  }

 private:
  static constexpr int64_t kMostListedValues = 64;

  static Json OutputJson(const Prediction& output, const PredictedBatch& batch, int64_t item) {
    if (output.has_detections()) {
      return {{"detections", DetectionsJson(output, DetectionsIn(output, batch, item))}};
    }
    const bool by_item = output.has_items(batch.items);
    Json json = ValuesJson(by_item ? output.value.Slice(0, item, 1) : output.value);
    if (by_item && output.kind == Prediction::kScores) {
      for (const ScoredClass& each : TopClasses(output, batch, item)) {
        json["top"].push_back(ClassJson(output, each));
      }
    }
    if (by_item && output.kind == Prediction::kPixelScores) {
      for (const ClassShare& each : SharesIn(MaskOf(output, batch, item), output.classes)) {
        json["areas"].push_back({{"class", each.index},
                                 {"label", output.NameOf(each.index)},
                                 {"pixels", each.pixels},
                                 {"share", Tidy(each.share)}});
      }
    }
    return json;
  }

  static Json ValuesJson(const Tensor& value) {
    Json json = {{"shape", value.shape().ToInts()}};
    if (value.count() > kMostListedValues) {
      const ValueSummary summary = Summarize(value);
      json.update(
          {{"min", Tidy(summary.low)}, {"max", Tidy(summary.high)}, {"mean", Tidy(summary.mean)}});
      return json;
    }
    if (IsInteger(value.type())) {
      json["values"] = ExactElements(value);
      return json;
    }
    json["values"] = Json::array();
    for (const double element : value.ToVector<double>()) {
      json["values"].push_back(value.type() == ElementType::kFloat64 ? Json(element)
                                                                     : Tidy(element));
    }
    return json;
  }

  static Json ClassJson(const Prediction& output, const ScoredClass& each) {
    return {
        {"class", each.index}, {"label", output.NameOf(each.index)}, {"score", Tidy(each.score)}};
  }

  static Json DetectionsJson(const Prediction& output, const std::vector<Detection>& detections) {
    Json list = Json::array();
    for (const Detection& box : detections) {
      list.push_back(ClassJson(output, box.found));
      list.back()["box"] = {Tidy(box.left), Tidy(box.top), Tidy(box.right), Tidy(box.bottom)};
    }
    return list;
  }

  std::string path_;
  // As text: a tree's many small blocks would keep the memory of past batches from being reused.
  std::string items_;
};

}  // namespace

std::unique_ptr<PredictionSink> JsonSink(const std::string& path) {
  return std::make_unique<JsonWriter>(path);
}

}  // namespace caffe
