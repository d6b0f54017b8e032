// Hidden names for files and folders that are still being written.
#pragma once

#include <string>
#include <system_error>

namespace caffe {

// A new name in `folder`. Unless this thread's last call was for the same folder, it first calls
// RemoveAbandonedFiles.
std::string PartialPathIn(const std::string& folder);

// Removes the partial files and folders that killed processes have left in `folder`: immediately if
// they were written on this machine, otherwise after a day without a write.
void RemoveAbandonedFiles(const std::string& folder);

// Hard-links `file` to `copy`, or copies it if the file system has no links. Fails with file_exists
// if `copy` exists.
std::error_code LinkOrCopy(const std::string& file, const std::string& copy);

}  // namespace caffe
