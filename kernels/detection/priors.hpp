// Priors: the fixed boxes from which a detector predicts offsets.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/detection/box.hpp"
#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// One of the priors that every cell of a feature map has.
struct CellPrior {
  float width;  // In pixels.
  float height;
  float offset_x;  // Of its centre from the cell's corner, in cells.
  float offset_y;
};

struct PriorGrid {
  int64_t rows;
  int64_t columns;
  float step_x;  // In pixels.
  float step_y;
  float image_width;
  float image_height;
  std::vector<CellPrior> cell;
  std::array<float, 4> variances;
  bool clip;
};

// (1, 2, 4 P): the corners of each prior in fractions of the image, row by row and cell by cell;
// then the variances of each.
extern Kernel<Tensor(const Context&, const PriorGrid&, ElementType)> PriorBoxes;

// How four offsets and a prior stand for a box.
struct BoxCoding {
  enum Kind {
    kCorner,      // They are added to the corners.
    kCornerSize,  // The same, in units of the prior's sides.
    kCentreSize,  // Two move the centre in those units; two are logarithms of the sides' growth.
  };

  Kind kind;
  bool uses_variances;  // Whether offsets are first multiplied by the prior's variances.
  BoxUnit unit;
};

// What a single-shot detector says of N images, with P priors and C classes.
struct PriorPredictions {
  Tensor offsets;  // (N, P, 1, 4), or with a box for each class (N, P, C, 4).
  Tensor scores;   // (N, P, C).
  Tensor priors;   // (2, P, 4); or (1, P, 4), where the variances are not needed.
};
inline PriorPredictions On(const Context& context, PriorPredictions predictions) {
  predictions.offsets = On(context, predictions.offsets);
  predictions.scores = On(context, predictions.scores);
  predictions.priors = On(context, predictions.priors);
  return predictions;
}

}  // namespace kernels
}  // namespace caffe
