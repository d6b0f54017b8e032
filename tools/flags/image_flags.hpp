// The flags that say how images are prepared.
#pragma once

#include <string>
#include <vector>

#include "base/shape.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// For a command's list of flags: those that apply only to images, between two lists of others.
std::vector<std::string> WithImageFlags(std::vector<std::string> before,
                                        const std::vector<std::string>& after);

// One of those that is on the command line; empty if there is none.
std::string GivenImageFlag();

// Overrides the parts of `preprocessing` whose flags are given. `declared` is the input's shape,
// and may have no axes.
void ApplyImageFlags(const Shape& declared, Preprocessing* preprocessing);

}  // namespace caffe
