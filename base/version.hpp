#pragma once

namespace caffe {

// The packages take their version from this line.
constexpr const char* kDoppioVersion = "0.2.0";

}  // namespace caffe
