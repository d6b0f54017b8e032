// Files of a data set, in the test's own folder.
#pragma once

#include <filesystem>
#include <string>

#include "io/image.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {

// It makes the folders on the way.
inline std::string Put(const std::string& name, const std::string& bytes) {
  std::filesystem::create_directories(std::filesystem::path(ScratchPath(name)).parent_path());
  std::filesystem::remove(ScratchPath(name));
  return ScratchFile(name, bytes);
}

// Black.
inline void PutImage(const std::string& name, int height = 40, int width = 80) {
  Put(name, EncodeImage(Image(height, width, 3), "png"));
}

}  // namespace caffe
