// Which of the files on a command line go to which of a net's inputs.
#pragma once

#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// Faster R-CNN's second input, which can be made from the pictures.
inline constexpr char kImInfo[] = "im_info";

// A top of an Input layer.
struct InputSlot {
  std::string name;
  BlobShape* shape;  // In the definition. It is this top's alone, and empty if none is declared.
  std::vector<std::string> files;
};

// Each entry is "BLOB=FILE", or "FILE" if the net has one input besides kImInfo. A folder stands
// for the pictures directly in it, and a pattern such as "photos/*.jpg" for those that it matches.
std::vector<InputSlot> AssignFiles(const std::vector<std::string>& entries, NetParameter* net);

}  // namespace caffe
