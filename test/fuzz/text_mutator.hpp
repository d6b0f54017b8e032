#pragma once

#include <string>

namespace caffe {

// With another number or word in the place of one, or with a line dropped or repeated. Most changes
// to the bytes of JSON, XML or YAML would stop at the parser.
std::string WithChangedText(std::string text, unsigned seed);

}  // namespace caffe
