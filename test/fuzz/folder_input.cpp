#include "test/fuzz/folder_input.hpp"

#include <fstream>
#include <sstream>

#include "base/check.hpp"
#include "test/fuzz/targets.hpp"

namespace caffe {

std::string Packed(const FolderFiles& files) {
  std::string input;
  for (const auto& [path, contents] : files) {
    input += fmt::format("@ {}\n{}\n", path, contents);
  }
  return input;
}

FolderFiles Unpacked(const std::string& input) {
  FolderFiles files;
  std::string* contents = nullptr;
  std::istringstream lines(input);
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind("@ ", 0) == 0) {
      const std::string path = line.substr(2);
      DOPPIO_REQUIRE(path[0] != '/' && path.find("..") == std::string::npos,
                     "{} is outside the folder.", path);
      contents = &files[path];
    } else if (contents != nullptr) {
      *contents += contents->empty() ? line : "\n" + line;
    }
  }
  return files;
}

std::filesystem::path FuzzFolder(const FolderFiles& files) {
  std::filesystem::path folder = OwnFuzzFolder() + "/folder";
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  for (const auto& [path, contents] : files) {
    std::error_code ignored;
    std::filesystem::create_directories((folder / path).parent_path(), ignored);
    std::ofstream(folder / path, std::ios::binary) << contents;
  }
  return folder;
}

}  // namespace caffe
