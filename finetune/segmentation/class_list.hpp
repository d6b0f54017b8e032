// The file that names a data set's classes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace caffe::segmentation {

struct ListedClass {
  std::string name;
  std::optional<uint32_t> value;  // Its number or its colour in the masks, if its line says.
};

struct ClassList {
  std::string path;  // Empty if there is no such file.
  std::vector<ListedClass> classes;
};

// Reads classes.txt, or a file of a like name, in `root`. A line is a name; a number and a name; or
// a name with the red, green and blue of its colour, before or after it.
ClassList ReadClassList(const std::filesystem::path& root);

}  // namespace caffe::segmentation
