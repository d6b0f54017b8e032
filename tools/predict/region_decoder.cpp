#include "tools/predict/region_decoder.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <iterator>
#include <set>
#include <utility>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "framework/definition/splits.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/option_blocks.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/detection/detections.hpp"

DECLARE_double(threshold);
DEFINE_double(nms_threshold, 0.3,
              "For Faster R-CNN and R-FCN: the most that two boxes of a class may overlap");

namespace caffe {
namespace {

constexpr char kDecodedName[] = "detections";

bool PoolsRegions(const LayerParameter& layer) {
  return ReadsBlock(layer.type(), "roi_pooling_param") ||
         ReadsBlock(layer.type(), "roi_align_param") ||
         ReadsBlock(layer.type(), "psroi_pooling_param");
}

// What the blobs of a net have to do with regions.
struct RegionUses {
  std::set<string> regions;        // Those that are pooled, by their names in the definition.
  std::set<string> by_region;      // What is computed from the pooled features.
  std::set<string> probabilities;  // Of any kind.
};

RegionUses RegionUsesIn(const Net<float>& net) {
  RegionUses uses;
  map<string, string> unsplit;
  for (const auto& each : net.layers()) {
    const LayerParameter& layer = each->layer_param();
    const auto reads = [&](const std::set<string>& blobs) {
      return std::any_of(layer.bottom().begin(), layer.bottom().end(),
                         [&](const string& blob) { return blobs.count(blob) > 0; });
    };
    const bool passes_on = IsKind(layer, LayerKind::kReshape) || IsKind(layer, LayerKind::kFanOut);
    if (PoolsRegions(layer)) {
      uses.regions.insert(unsplit.at(layer.bottom(1)));
    }
    for (const string& top : layer.top()) {
      unsplit[top] = IsInsertedSplit(layer) ? layer.bottom(0) : top;
      if (PoolsRegions(layer) || reads(uses.by_region)) {
        uses.by_region.insert(top);
      }
      if (IsKind(layer, LayerKind::kGivesProbabilities) ||
          (passes_on && reads(uses.probabilities))) {
        uses.probabilities.insert(top);
      }
    }
  }
  return uses;
}

// The script of either project moves the regions to the original image, and only then decodes them.
Box InOriginal(const Box& box, const Framing& framing) {
  return {static_cast<float>(framing.OriginalX(box.xmin)),
          static_cast<float>(framing.OriginalY(box.ymin)),
          static_cast<float>(framing.OriginalX(box.xmax)),
          static_cast<float>(framing.OriginalY(box.ymax))};
}

kernels::DetectionRules RegionRules(const Framing* framing) {
  kernels::DetectionRules rules = {};
  rules.coding = {kernels::BoxCoding::kCentreSize, false, BoxUnit::kPixel};
  rules.background = 0;
  rules.least_score = std::nextafter(static_cast<float>(FLAGS_threshold), -FLT_MAX);
  rules.suppression = {static_cast<float>(FLAGS_nms_threshold), 1, -1, -1};
  if (framing != nullptr) {
    rules.clip = true;
    rules.bounds = {0, 0, static_cast<float>(framing->original.width - 1),
                    static_cast<float>(framing->original.height - 1)};
  }
  return rules;
}

}  // namespace

void CheckRegionFlags() {
  DOPPIO_REQUIRE(FLAGS_nms_threshold >= 0 && FLAGS_nms_threshold <= 1,
                 "--nms_threshold is {}, but must be from 0 to 1.", FLAGS_nms_threshold);
}

RegionDecoder::RegionDecoder(string regions, string scores, string offsets)
    : regions_(std::move(regions)), scores_(std::move(scores)), offsets_(std::move(offsets)) {}

std::optional<RegionDecoder> RegionDecoder::Find(const Net<float>& net,
                                                 const vector<string>& outputs) {
  const RegionUses uses = RegionUsesIn(net);
  if (uses.regions.size() != 1 || std::count(outputs.begin(), outputs.end(), kDecodedName) > 0) {
    return std::nullopt;
  }
  const string& regions = *uses.regions.begin();
  // The numbers that an output has for each region, or 0.
  const auto width_of = [&](const string& blob, bool has_probabilities) {
    const Shape& shape = net.blob(blob).dims();
    const bool fits = uses.by_region.count(blob) > 0 &&
                      (uses.probabilities.count(blob) > 0) == has_probabilities &&
                      shape.rank() >= 2 && 5 * shape[0] == net.blob(regions).dims().count();
    return fits ? shape.count(1) : 0;
  };
  // A net may also score attributes, so the classes are first sought among scores with a box each.
  for (const bool shares_boxes : {false, true}) {
    for (const string& scores : outputs) {
      for (const string& offsets : outputs) {
        const int64_t classes = width_of(scores, true);
        const int64_t width = width_of(offsets, false);
        if (classes > 1 && (shares_boxes ? width == 4 || width == 8 : width == 4 * classes)) {
          return RegionDecoder(regions, scores, offsets);
        }
      }
    }
  }
  return std::nullopt;
}

Tensor RegionDecoder::DetectionsOf(const Net<float>& net, int64_t item,
                                   const Framing* framing) const {
  const vector<float> all_regions = net.tensor(regions_).ToVector<float>();
  const vector<float> all_scores = net.tensor(scores_).ToVector<float>();
  const vector<float> all_offsets = net.tensor(offsets_).ToVector<float>();
  const int64_t classes = net.blob(scores_).dims().count(1);
  const int64_t width = net.blob(offsets_).dims().count(1);
  // Of R-FCN's two boxes for all classes, the first is the background's.
  const int64_t boxes = width == 4 * classes ? classes : 1;
  vector<float> corners;
  vector<float> scores;
  vector<float> offsets;
  int64_t count = 0;
  for (size_t r = 0; 5 * r < all_regions.size(); ++r) {
    if (all_regions[5 * r] == item) {
      const Box box = BoxAt(&all_regions[5 * r + 1]);
      const Box moved = framing != nullptr ? InOriginal(box, *framing) : box;
      std::copy_n(moved.corners().begin(), 4, std::back_inserter(corners));
      std::copy_n(&all_scores[r * classes], classes, std::back_inserter(scores));
      std::copy_n(&all_offsets[(r + 1) * width - 4 * boxes], 4 * boxes,
                  std::back_inserter(offsets));
      ++count;
    }
  }
  const kernels::PriorPredictions predictions = {
      Tensor::FromVector({1, count, boxes, 4}, std::move(offsets)),
      Tensor::FromVector({1, count, classes}, std::move(scores)),
      Tensor::FromVector({1, count, 4}, std::move(corners))};
  Tensor rows = kernels::Detect(ReferenceContext(), predictions, RegionRules(framing));
  rows.Slice(1, 0, 1).Fill(item);
  return rows;
}

void RegionDecoder::AddDetections(const Net<float>& net, PredictedBatch* batch) const {
  // Before the first pass there is one region, so only now is it certain that each has a row.
  const int64_t regions = net.blob(regions_).dims().count() / 5;
  if (net.blob(scores_).dims()[0] != regions || net.blob(offsets_).dims()[0] != regions) {
    return;
  }
  vector<Tensor> by_item(batch->items);
  for (int64_t item = 0; item < batch->items; ++item) {
    by_item[item] =
        DetectionsOf(net, item, batch->images.empty() ? nullptr : &batch->images[item].framing);
  }
  const Tensor rows = kernels::Concatenate(ReferenceContext(), by_item, 0);
  for (Prediction& output : batch->outputs) {
    output.is_decoded =
        output.blob == regions_ || output.blob == scores_ || output.blob == offsets_;
  }
  Prediction detections = {kDecodedName, Prediction::kDecodedDetections,
                           rows.Reshape({1, 1, rows.size(0), 7})};
  detections.classes = net.blob(scores_).dims().count(1);
  batch->outputs.push_back(std::move(detections));
}

}  // namespace caffe
