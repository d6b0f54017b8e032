// What `export` and `import` share.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <gflags/gflags.h>

#include "base/shape.hpp"
#include "proto/caffe.pb.h"

DECLARE_string(output);
DECLARE_bool(strict_caffe);

namespace caffe {

// --input_shape, by input. The name is "" if the flag gives none.
std::map<std::string, Shape> GivenInputShapes();

// Writes --output as STEM.prototxt and STEM.caffemodel: both or neither, and over none of
// `sources`.
void WriteNetAndWeights(NetParameter net, const std::vector<std::string>& sources);

}  // namespace caffe
