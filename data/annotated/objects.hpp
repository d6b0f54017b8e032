// An object in an image. Its box is normalised to the image's size.
#pragma once

#include <vector>

#include "base/tensor.hpp"
#include "kernels/detection/box.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

struct AnnotatedObject {
  int label;
  int instance;
  Box box;
  bool difficult;
};

using AnnotatedObjects = std::vector<AnnotatedObject>;

AnnotatedObjects ObjectsOf(const AnnotatedDatum& record);

// (objects, 7): rows of class, instance, xmin, ymin, xmax, ymax, difficult.
Tensor ListOf(const AnnotatedObjects& objects);

}  // namespace caffe
