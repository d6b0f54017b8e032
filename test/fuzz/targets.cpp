#include "test/fuzz/targets.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/check.hpp"
#include "io/file.hpp"

namespace caffe {
namespace {

struct OwnFolder {
  OwnFolder() { DOPPIO_REQUIRE(mkdtemp(path.data()) != nullptr, "cannot make {}.", path); }
  OwnFolder(const OwnFolder&) = delete;
  OwnFolder& operator=(const OwnFolder&) = delete;
  ~OwnFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "doppio-fuzz-XXXXXX";
};

}  // namespace

const std::vector<FuzzTarget>& FuzzTargets() {
  static const std::vector<FuzzTarget> kTargets = [] {
    std::vector<FuzzTarget> all = ReaderTargets();
    const std::vector<FuzzTarget> more = NetTargets();
    all.insert(all.end(), more.begin(), more.end());
    all.insert(all.end(), {ModelTarget(), DataSetTarget()});
    return all;
  }();
  return kTargets;
}

int CountAccepting(const std::vector<std::function<void()>>& readers) {
  int count = 0;
  for (const auto& read : readers) {
    try {
      read();
      ++count;
    } catch (const Error&) {
      continue;
    }
  }
  return count;
}

const std::string& OwnFuzzFolder() {
  static const OwnFolder kFolder;
  return kFolder.path;
}

std::string FuzzFile(const std::string& name, const std::string& bytes) {
  std::string path = OwnFuzzFolder() + "/" + name;
  std::filesystem::remove(path);  // Overwriting makes some file systems wait for the disk.
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

Inputs FilesUnder(const std::string& folder, const std::string& suffix) {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string path = entry.path();
    if (entry.is_regular_file() && path.size() >= suffix.size() &&
        path.substr(path.size() - suffix.size()) == suffix) {
      paths.insert(path);
    }
  }
  Inputs contents;
  for (const std::string& path : paths) {
    contents.push_back(ReadFile(path));
  }
  return contents;
}

Inputs Joined(const std::vector<Inputs>& lists) {
  Inputs all;
  for (const Inputs& list : lists) {
    all.insert(all.end(), list.begin(), list.end());
  }
  return all;
}

}  // namespace caffe
