// Text files that list other files, one on each line.
//
// They are read as people and spreadsheets write them: in any of ReadText's encodings, with blank
// lines and "# " comments, and with paths that have spaces, backslashes or quotes around them.
// Paths are bytes, and what a line means does not depend on which files exist.
// Errors name the line. A list with no entries is an error.
#pragma once

#include <string>
#include <vector>

namespace caffe {

// What the paths in a list are relative to.
struct ListOrigin {
  std::string list;
  std::string root_folder;  // Goes before each path, with a slash between if that is needed.
  std::string definition;   // The file that names the list, if any.
};

struct ListedImage {
  std::string path;
  std::vector<double> labels;  // The same number for every image of a list; may be empty.
  int line;                    // From 1.
};

// A line is a path, then numbers, with spaces, tabs, commas or semicolons between. Rows of titles
// before the first image are skipped. "a.jpg 12 3" has two labels. "page 12 3" has one, as in
// Caffe, since "page" is not named like an image. Under a CSV header, the columns may come in any
// order: see list_table.hpp.
std::vector<ListedImage> ReadImageList(const std::string& path);

// The same for lines of a name and two numbers, a height and a width.
std::vector<ListedImage> ReadSizeList(const std::string& path);

struct ListedPair {
  std::string image;
  std::string annotation;
  int line;
};

// A line is the path of an image, then that of its annotation. Under a CSV header, either may
// come first.
std::vector<ListedPair> ReadPairList(const std::string& path);

// Paths that have one extension may also share a line, as Caffe allows.
std::vector<std::string> ReadPathList(const std::string& path);

// Tries `path` relative to the working directory, then the list's folder, then the definition's; in
// each, also with backslashes replaced by slashes. Throws if the file is not found.
std::string FindListedFile(const std::string& path, const ListOrigin& origin);

}  // namespace caffe
