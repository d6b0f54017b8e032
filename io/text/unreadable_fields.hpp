// All the fields of a prototxt that protobuf's parser would stop at, and not only the first.
#pragma once

#include <string>
#include <vector>

#include "io/text/prototxt_error.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// A field that its block lacks, that has a value which it cannot take, or that is given twice.
struct UnreadableField {
  std::string name;
  std::string value;
  SyntaxError error;  // In the user's terms.
  // False for a name, a type or a path: the rest of its layer would mean nothing without it.
  bool can_be_left_out;
  // The index of its layer, if that is a fork's data layer (MarksForkData). Otherwise -1.
  int fork_data_layer = -1;
};

// Turns them into spaces in `text`, which is a message of `type`, and returns them. Faults that are
// alike are returned once. It looks no further than the first error of syntax.
std::vector<UnreadableField> TakeUnreadableFields(const google::protobuf::Descriptor& type,
                                                  std::string* text);

}  // namespace caffe
