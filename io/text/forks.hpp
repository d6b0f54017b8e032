// What is known of Caffe's forks, for messages about the parts of them that Doppio lacks.
#pragma once

#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// " It is from FORK, and is not built into Doppio.", for a layer type, a field, or the module
// of a Python layer. Empty for a name that no well-known fork has.
std::string ForkNote(const std::string& name);

// An option that the schema has, and that would change results, but that nothing implements.
struct UnimplementedOption {
  std::string field;
  std::string cause;  // A message, without its place.
};

// Those that are set to anything but their defaults.
std::vector<UnimplementedOption> UnimplementedOptions(const LayerParameter& layer);
std::vector<UnimplementedOption> UnimplementedOptions(const SolverParameter& solver);

}  // namespace caffe
