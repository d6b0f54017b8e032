#pragma once

#include <string>
#include <string_view>

namespace caffe {

// Undoes what web pages and word processors do to a prototxt: curly quotes, no-break spaces and
// the like become their ASCII forms. Comments, the insides of strings, and line numbers stay.
std::string StraightenTypography(std::string_view text);

}  // namespace caffe
