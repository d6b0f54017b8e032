#pragma once

#include <string>

namespace caffe {

// Creates an empty folder.
void MakeTempDir(std::string* temp_dirname);
// Returns a new file name, without creating the file.
void MakeTempFilename(std::string* temp_filename);

}  // namespace caffe
