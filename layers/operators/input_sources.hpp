#pragma once

#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {
namespace operators {

// Where an Operator layer gets one of its operator's inputs.
struct Source {
  enum Kind { kBottom, kConstant, kWeight, kAbsent };

  Kind kind;
  int index;  // Among the layer's bottoms, or the entries of that field.
};

// The source of each input, including captured ones. Throws if the positions leave a gap, or if two
// are the same.
std::vector<Source> SourcesOf(const OperatorParameter& param, int bottom_count);

}  // namespace operators
}  // namespace caffe
