// R-CNN's list of images and of windows in them. For each image:
//
//   # INDEX
//   PATH
//   CHANNELS HEIGHT WIDTH
//   COUNT
//   CLASS OVERLAP X1 Y1 X2 Y2    (COUNT times)
//
// Any white space separates the values. A path may have spaces if it has its line to itself.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace caffe {

// In pixels, with both ends included.
struct Extent {
  int first;
  int last;
};

struct ListedWindow {
  size_t image;  // In WindowFile::images.
  int label;
  float overlap;
  Extent columns;
  Extent rows;
  int line;  // From 1.
};

struct WindowFile {
  std::vector<std::string> images;
  int channels = 0;
  std::vector<ListedWindow> windows;
};

// Errors name the line.
WindowFile ReadWindowFile(const std::string& path);

}  // namespace caffe
