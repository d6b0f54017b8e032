// A net's results for a batch, and what they mean.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "io/text/json.hpp"
#include "tools/flags/class_names.hpp"
#include "tools/predict/input_images.hpp"

namespace caffe {

struct Prediction {
  enum Kind {
    kValues,             // Anything else.
    kScores,             // (N, K): a score for each class.
    kDetections,         // (1, 1, rows, 7), normalised to the input's size.
    kPixelDetections,    // The same in its pixels.
    kDecodedDetections,  // The same in the pixels of the image's file, made from other results.
    kImages,             // (N, C, H, W).
    kPixelScores,        // The same, where C counts classes that have names.
    kClassMaps,          // (N, 1, H, W): a class for each pixel.
  };

  bool has_detections() const {
    return kind == kDetections || kind == kPixelDetections || kind == kDecodedDetections;
  }
  // Whether its first axis counts that many items.
  bool has_items(int64_t items) const { return value.rank() > 0 && value.size(0) == items; }
  std::string NameOf(int64_t label) const {
    return names ? (*names)[label - first_named] : ClassNames()[label];
  }

  std::string blob;
  Kind kind;
  Tensor value;
  bool is_net_output = false;
  int64_t classes = 0;                // Of scores and detections.
  const ClassNames* names = nullptr;  // If its classes have any.
  bool has_no_class_0 = false;        // Its classes count from 1, though it has no background.
  int64_t first_named = 0;            // The class that the first of `names` is for.
  bool is_decoded = false;            // Whether its detections were decoded into another result.
};

struct PredictedBatch {
  // Its image's file, or "item 3".
  std::string NameOf(int64_t item) const;

  std::vector<Prediction> outputs;
  int64_t items;
  std::vector<InputImage> images;  // One for each item, or none for arrays.
};

// Somewhere that results go, a batch at a time.
class PredictionSink {
 public:
  virtual ~PredictionSink() = default;
  virtual void Add(const PredictedBatch& batch) = 0;
  virtual void Finish() {}
};

struct ScoredClass {
  int64_t index;
  float score;
};

struct Detection {
  ScoredClass found;
  double left;
  double top;
  double right;
  double bottom;
};

// Throws on a wrong --top_k or --threshold.
void CheckPredictionFlags();

// The --top_k best of an item's scores. Throws if one is NaN, as they then have no order.
std::vector<ScoredClass> TopClasses(const Prediction& scores, const PredictedBatch& batch,
                                    int64_t item);

// An item's detections that reach --threshold, the best first. Boxes are in the pixels of its
// image, and clipped to it; for an array they are as the net gives them.
std::vector<Detection> DetectionsIn(const Prediction& output, const PredictedBatch& batch,
                                    int64_t item);

struct ValueSummary {
  float low;
  float high;
  double mean;
};

// `value` must not be empty.
ValueSummary Summarize(const Tensor& value);

// A list of the elements of a tensor of integers or bool.
Json ExactElements(const Tensor& value);

}  // namespace caffe
