// Which places of a dense detector learn which object: see kernels/detection/dense_boxes.hpp.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/reference/detection/box_coding.hpp"
#include "kernels/reference/detection/objects.hpp"

namespace caffe::kernels::reference {

struct Learner {
  int64_t place;
  const GroundTruthObject* object;
  // Above 0, and at most 1. It moves in steps, so that no gradient flows through it.
  double target;
};

// Whether the centre of `prior` is in `box`.
bool IsInside(const Box& prior, const Box& box);

// For the objects of one image, but those that are difficult. No place learns two.
std::vector<Learner> AssignPlaces(const PredictionReader& predictions,
                                  const std::vector<GroundTruthObject>& objects,
                                  int64_t places_per_object);

}  // namespace caffe::kernels::reference
