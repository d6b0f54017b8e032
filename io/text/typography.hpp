// What web pages and word processors put in the place of ASCII characters.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace caffe {

// In a prototxt, curly quotes, no-break spaces and the like become their ASCII forms. Comments,
// the insides of strings, and line numbers stay.
std::string StraightenTypography(std::string_view text);

// The bytes of the space, tab, line end or look-alike of a space that `text` starts with, or 0.
size_t BlankLength(std::string_view text);

}  // namespace caffe
