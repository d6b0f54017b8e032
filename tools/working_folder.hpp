#pragma once

#include <filesystem>

namespace caffe {

// Changes the process's working directory until it is destroyed. A folder that cannot be entered is
// not an error; its files are then not found.
class WorkingFolderScope {
 public:
  explicit WorkingFolderScope(const std::filesystem::path& folder) {
    std::filesystem::current_path(folder, ignored_);
  }
  WorkingFolderScope(const WorkingFolderScope&) = delete;
  WorkingFolderScope& operator=(const WorkingFolderScope&) = delete;
  ~WorkingFolderScope() { std::filesystem::current_path(previous_, ignored_); }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  std::error_code ignored_;
};

}  // namespace caffe
