#pragma once

#include <string>

#include "base/check.hpp"
#include "io/prototxt.hpp"

namespace caffe {

// A definition names files. It may read those of the reference data, and may write none.
inline void RequireInBounds(const NetParameter& definition) {
  const std::string text = ToPrototxt(definition);
  for (const char* mark : {"\"/", "..", "HDF5Output", "save_output_param", "save_file"}) {
    DOPPIO_REQUIRE(text.find(mark) == std::string::npos, "it could reach other files.");
  }
}

}  // namespace caffe
