// From a detector's many overlapping guesses to a few boxes.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/detection/priors.hpp"

namespace caffe {
namespace kernels {

// Non-maximum suppression: best first, a box is kept unless it overlaps a kept one too much.
struct Suppression {
  float threshold;     // The most that two kept boxes may overlap.
  float eta;           // Each kept box multiplies the threshold by this, while that is above 0.5.
  int64_t candidates;  // How many of the best are considered; negative for all.
  int64_t kept;        // The most that are kept; negative for any number.
};

struct DetectionRules {
  BoxCoding coding;
  int background;           // A class that is never detected, if there is such a class.
  float least_score;        // A detection scores above this.
  Suppression suppression;  // Within each class; but `kept` counts all of an image's together.
  bool clip;
  Box bounds;  // What to clip to.
};

// (K, 7), rows of image, class, score, xmin, ymin, xmax, ymax: by image, then by falling
// score. If K would be 0, there is a row for each image: its index, then -1s.
extern Kernel<Tensor(const Context&, const PriorPredictions&, const DetectionRules&)> Detect;

// The size of a box whose offsets are 0, in cells.
struct GridAnchor {
  float width;
  float height;
};

struct GridRules {
  std::vector<std::vector<GridAnchor>> anchors;  // For each map: those of every cell.
  bool softmax;                                  // Over the classes; else a sigmoid of each.
  float least_score;                             // A detection scores above this.
  float most_overlap;                            // Of two kept boxes, whatever their classes.
};

// YOLO's detections, as Detect gives them, in fractions of the image and with classes from 1. Each
// map is (N, A (5 + C), H, W): for each anchor, the offsets of x, y, width and height, the logit
// that it holds an object, and those of the C classes.
extern Kernel<Tensor(const Context&, const std::vector<Tensor>& maps, const GridRules&)>
    DetectInGrids;

struct ProposalRules {
  std::vector<Box> anchors;  // Those of the first cell, in pixels.
  float stride;              // From one cell to the next.
  float least_size;          // Of a proposal's sides, in pixels of the image before its scaling.
  Suppression suppression;
};

// By image, then by falling score.
struct Proposals {
  Tensor regions;  // (R, 5): image, xmin, ymin, xmax, ymax.
  Tensor scores;   // (R, 1).
};

// scores: (N, A, H, W), that each anchor holds an object; offsets: (N, 4 A, H, W);
// images: (N, 3), the height, width and scale of each.
extern Kernel<Proposals(const Context&, const Tensor& scores, const Tensor& offsets,
                        const Tensor& images, const ProposalRules&)>
    Propose;

}  // namespace kernels
}  // namespace caffe
