// Writing a layer's options concisely, with defaults omitted.
#pragma once

#include <string>

#include "base/shape.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Whether the schema gives the field a default, and `block` has just that.
bool RestatesDefault(const google::protobuf::Message& block,
                     const google::protobuf::FieldDescriptor* field);

// A layer of `type`, with `options` as the prototxt inside its own block, less the defaults.
LayerParameter LayerWith(const std::string& type, const std::string& options);

// "FIELD: 1 FIELD: 2".
std::string Repeated(const std::string& field, const Shape& values);

// A size for each spatial axis, in the shortest form: "FIELD: 3", "STEM_h: 3 STEM_w: 1", a list,
// or nothing if all are `usual`. An option with no `stem` has no such pair.
std::string SpatialOption(const std::string& field, const std::string& stem, const Shape& sizes,
                          int64_t usual);

}  // namespace caffe
