#pragma once

#include <string>

namespace caffe {

// Valid UTF-8 that XML can hold: bad bytes and control characters become U+FFFD. The names in a
// model may have any bytes.
std::string Printable(const std::string& text);

}  // namespace caffe
