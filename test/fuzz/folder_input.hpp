// An input that stands for a whole folder. A line "@ PATH" starts each file.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace caffe {

// Their contents, by their paths in the folder.
using FolderFiles = std::map<std::string, std::string>;

std::string Packed(const FolderFiles& files);
// Throws if a path leads out of the folder.
FolderFiles Unpacked(const std::string& input);

// Replaces the folder that the last call wrote, and returns its path. A file that cannot be
// written, such as one that is named as a folder is, is left out.
std::filesystem::path FuzzFolder(const FolderFiles& files);

}  // namespace caffe
