// Predictions, held against the objects that the images really show.
//
// Objects are (G, 8) rows of image, class, instance, xmin, ymin, xmax, ymax, and whether the object
// is difficult. A row whose image is -1 is padding. Kernels throw on any other that is out of
// range.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/detection/detections.hpp"

namespace caffe {
namespace kernels {

// Which priors are to learn which object. Each object takes the free prior that it overlaps most.
struct Matching {
  bool by_prior;        // Compare the priors themselves, rather than the predicted boxes.
  bool many_priors;     // Every other prior then takes the object that it overlaps most...
  float least_overlap;  // ...if it overlaps that by this much.
  bool skip_crossing;   // Leave out a box that crosses the image's edge.
  bool with_difficult;
};

// Which priors count in the loss. It needs one box for all classes, unless `kind` is kAll.
struct Mining {
  enum Kind {
    kAll,
    kNegatives,  // The matched ones, and for each `ratio` of the others with the greatest loss.
    kHardest,    // The `count` of each image with the greatest loss.
  };

  Kind kind;
  float ratio;
  float overlap_limit;  // What overlaps an object this much is no negative.
  int64_t count;
  Suppression suppression;  // Thins out the candidates first, if its threshold is above 0.
  bool suppress_by_prior;
};

struct TargetRules {
  BoxCoding coding;
  int background;
  bool one_class;    // Every object has the class after the background.
  bool logistic;     // Each score has a loss of its own, rather than a share in a softmax.
  bool squared;      // The loss of an offset is L2, rather than smooth L1.
  bool only_inside;  // An offset has no loss if its side of the matched box is outside the image.
  Matching matching;
  Mining mining;
};

// For the M boxes that are matched, and the S priors whose scores count.
struct PriorTargets {
  Tensor located;  // (M), in int64: rows of the predicted offsets, taken as (rows, 4).
  Tensor offsets;  // (M, 4): what they should be.
  Tensor weights;  // (M, 4): what multiplies their errors.
  Tensor scored;   // (S), in int64: rows of the scores, taken as (N P, C).
  Tensor labels;   // (S). Where all logistic scores count, an unmatched prior has -1: no class.
};

extern Kernel<PriorTargets(const Context&, const PriorPredictions&, const Tensor& objects,
                           const TargetRules&)>
    MatchPriors;

// An image as it was before it was resized for the net.
struct OriginalImage {
  float height;
  float width;
  Box area;  // That it covers of the net's input.
};

struct EvaluationRules {
  int64_t classes;
  int64_t background;
  float least_overlap;  // Of a hit.
  bool with_difficult;  // Without, such objects are not counted, and finding one is no hit or miss.
  // If there are any, overlaps are measured in their pixels. They are taken in a cycle.
  std::vector<OriginalImage> originals;
  // If there are any, COCO's rule is applied at each of these, in place of `least_overlap`.
  // Difficult objects are then crowds, which are never counted.
  std::vector<float> coco_overlaps = {};
};

struct DetectionMatches {
  // (rows, 5). First for each class but the background: -1, class, its objects, -1, -1. Then for
  // each detection: image, class, score, and whether it is a hit, and whether a false alarm.
  // Under COCO's rule, the fourth number of a class's row is the count of coco_overlaps, and the
  // last two of a detection's row have a bit for each of those.
  Tensor rows;
  int64_t images;  // One more than the highest index of an image.
};

// detections: (K, 7), as Detect gives them. Image 0 is images[first_image]. Pascal VOC's rule:
// best first, a detection hits the object of its class that it overlaps most, unless that is taken.
// COCO's: of the best 100 of a class in an image, each hits the free object that it overlaps most.
// One that has none, but lies in a crowd, is no false alarm.
extern Kernel<DetectionMatches(const Context&, const Tensor& detections, const Tensor& objects,
                               const EvaluationRules&, int64_t first_image)>
    EvaluateDetections;

// Of the shape of `losses`: 1 for the `count` regions of each image that have the highest loss, and
// 0 for the others. `images` has each region's image. NaN is highest, and a tie goes to the first.
extern Kernel<Tensor(const Context&, const Tensor& images, const Tensor& losses, int64_t count)>
    HardestRegions;

}  // namespace kernels
}  // namespace caffe
