// Which of the files on a command line go to which of a net's inputs.
#pragma once

#include <string>
#include <vector>

#include "proto/caffe.pb.h"
#include "tools/nets/onnx_models.hpp"

namespace caffe {

// Faster R-CNN's second input, which can be made from the images.
inline constexpr char kImInfo[] = "im_info";

// A top of an Input layer.
struct InputSlot {
  std::string name;
  // Points into the definition. Not shared with other tops; empty if none is declared.
  BlobShape* shape;
  std::vector<std::string> files;
};

// Those of --input, and then `files`. The `names` of the inputs may have commas.
std::vector<std::string> InputEntries(const std::vector<std::string>& names,
                                      const std::vector<std::string>& files);
std::vector<std::string> InputEntries(const NetParameter& net,
                                      const std::vector<std::string>& files);

// For ReadModel: the shapes of the arrays among those entries.
GivenShapes ShapesOfArrays(const std::vector<std::string>& files);

// Each entry is "BLOB=FILE", or "FILE" if the net has one input besides kImInfo. A folder stands
// for the images directly in it, and a pattern such as "photos/*.jpg" for those that it matches.
std::vector<InputSlot> AssignFiles(const std::vector<std::string>& entries, NetParameter* net);

}  // namespace caffe
