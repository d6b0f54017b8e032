// What is known of Caffe's forks, for messages about the parts of them that Doppio lacks.
#pragma once

#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// " It is from FORK, and is not built into Doppio.", for a layer type, a field, a value, or the
// module of a Python layer. Empty for a name that no well-known fork has. `message` is the type of
// the block that a field is in, where that is known: forks use the same names in different blocks.
std::string ForkNote(const std::string& name, const std::string& message = "");

// Whether this layer type or field marks a fork's layer that reads videos or YOLO's training data.
// Doppio has none of those, and an Input layer takes their place.
bool MarksForkData(const std::string& name);
// The layer type or field for which MarksForkData is true, or "" if `layer` has none.
std::string ForkDataMark(const LayerParameter& layer);

// An option that the schema has, and that would change results, but that nothing implements.
struct UnimplementedOption {
  std::string field;
  std::string cause;  // The error message, without a file and line.
};

// The unimplemented options that are set to non-default values.
std::vector<UnimplementedOption> UnimplementedOptions(const LayerParameter& layer);
std::vector<UnimplementedOption> UnimplementedOptions(const SolverParameter& solver);

}  // namespace caffe
