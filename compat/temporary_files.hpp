#pragma once

#include <string>

namespace caffe {

// A new, empty folder.
void MakeTempDir(std::string* temp_dirname);
// A new name for a file, which is not made.
void MakeTempFilename(std::string* temp_filename);

}  // namespace caffe
