// The file that names a data set's classes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "finetune/layouts/folders.hpp"

namespace caffe {

// Either all the classes of a list have a number, or none has. The same holds for colours.
struct ListedClass {
  std::string name;
  std::optional<uint32_t> number = std::nullopt;
  std::optional<uint32_t> colour = std::nullopt;  // A MaskColour.
};

struct ClassList {
  std::string path;  // Empty if there is no such file.
  std::vector<ListedClass> classes;
};

// Reads the classes.txt, obj.names or the like among `files` that is nearest to the root. A line
// has a name, and before or after it may have a number, and the red, green and blue of a colour.
// There may be a header. Classes that have numbers are sorted by them.
ClassList ReadClassNames(const std::vector<Path>& files);

}  // namespace caffe
