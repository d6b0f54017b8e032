// Finding all the fields of a prototxt that protobuf's parser would reject, not only the first.
#pragma once

#include <string>
#include <vector>

#include "io/text/prototxt_error.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// A field that is unknown in its block, has an invalid value, or is given twice.
struct UnreadableField {
  std::string name;
  std::string value;
  SyntaxError error;  // In the user's terms.
  // False for a name, a type or a path: the rest of its layer would mean nothing without it.
  bool can_be_left_out;
  // The index of its layer, if that is a fork's data layer (MarksForkData). Otherwise -1.
  int fork_data_layer = -1;
};

// Replaces the unreadable fields in `text`, a message of `type`, with spaces, and returns them.
// Repeats of the same error are returned once. Stops at the first syntax error.
std::vector<UnreadableField> TakeUnreadableFields(const google::protobuf::Descriptor& type,
                                                  std::string* text);

}  // namespace caffe
