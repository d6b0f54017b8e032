// The file and line of a solver option, for error messages. Include it only from .cpp files.
#pragma once

#include <string>

#include "base/check.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// "solver.prototxt:7"; with no line if the file lacks the option; "solver" if there is no file.
// `index` counts the values of a repeated option.
std::string PlaceOf(const SolverParameter& solver, const std::string& option, int index = 0);

// FindFile, for a path that `option` gives.
std::string FindFileOf(const SolverParameter& solver, const std::string& option, int index,
                       const std::string& path);

}  // namespace caffe

// Like DOPPIO_REQUIRE, with the file and line of `option` before the message.
#define DOPPIO_REQUIRE_OPTION(solver, option, condition, ...) \
  DOPPIO_REQUIRE(condition, "{}: {}", ::caffe::PlaceOf(solver, option), fmt::format(__VA_ARGS__))
