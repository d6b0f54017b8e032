// Typographic characters that web pages and word processors substitute for ASCII ones.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace caffe {

// Replaces curly quotes, no-break spaces and the like in a prototxt with their ASCII forms.
// Comments, the contents of strings, and line numbers are unchanged.
std::string NormalizeTypography(std::string_view text);

// The length in bytes of the space, tab, line end or Unicode space that `text` starts with, or 0.
size_t BlankLength(std::string_view text);

}  // namespace caffe
