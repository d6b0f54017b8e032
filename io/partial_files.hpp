// Hidden names for files and folders that are still being written.
#pragma once

#include <string>
#include <system_error>

namespace caffe {

// A new name in `folder`. Unless this thread's last call was for the same folder, it first calls
// RemoveAbandonedFiles.
std::string PartialPathIn(const std::string& folder);

// Removes the partial files and folders that killed processes have left in `folder`: at once those
// of this machine, and any other after a day without a write.
void RemoveAbandonedFiles(const std::string& folder);

// Gives `file` a second name, which takes no room where the file system has links. Fails with
// file_exists if that name is taken.
std::error_code LinkOrCopy(const std::string& file, const std::string& copy);

}  // namespace caffe
