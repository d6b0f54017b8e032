#pragma once

#include <string>

#include "proto/caffe.pb.h"

namespace caffe {

// "net.prototxt:41"; "net.prototxt" for a whole file; "" when unset.
std::string Where(const SourceLocation& location);

// Throws Error with `message`, after the location if that is set.
[[noreturn]] void FailAt(const SourceLocation& location, const std::string& message);

// One value of a field, as a prototxt writes it. `index` counts those of a repeated field. Gives ""
// if there is no such value.
std::string ValueAsText(const google::protobuf::Message& message, const std::string& field,
                        int index);

// Clears every `source_location` in `message`, at any depth.
void StripSourceLocations(google::protobuf::Message* message);

// Whether StripSourceLocations has anything to clear.
bool HasSourceLocations(const google::protobuf::Message& message);

}  // namespace caffe
