#include "finetune/folder.hpp"

#include <filesystem>
#include <vector>

#include <zlib.h>

#include "base/check.hpp"
#include "finetune/images.hpp"
#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "io/text/json.hpp"
#include "solvers/snapshots/snapshot_files.hpp"

namespace caffe {
namespace {

// It has a checksum of each file as the plan had it.
constexpr char kRecordFile[] = "finetune.json";

uLong ChecksumOf(const std::string& bytes, uLong so_far = 0) {
  return crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

// It covers the files that the list names too, since people fix an image or a mask in place.
uLong ChecksumOfList(const std::string& text) {
  uLong checksum = ChecksumOf(text);
  for (const std::string& path : ListedPaths(text)) {
    checksum = ChecksumOf(ReadFile(path), checksum);
  }
  return checksum;
}

struct PlannedFile {
  std::string name;
  std::string bytes;
  const char* follows_from;
  uLong checksum = ChecksumOf(bytes);
};

std::vector<PlannedFile> FilesOf(const Plan& plan) {
  std::vector<PlannedFile> files;
  for (const auto& [name, text] : plan.lists) {
    files.push_back({name, text, "other data, or data in another place", ChecksumOfList(text)});
  }
  files.push_back(
      {kStartWeightsFile, plan.start_weights.SerializeAsString(), "another --from or --size"});
  files.push_back({kDeployFile, ToPrototxt(plan.deploy), "other classes, or another --size"});
  files.push_back({kNetFile, ToPrototxt(plan.net), "another --batch_size"});
  files.push_back({kSolverFile,
                   "# To train again with your edits: doppio train --solver=solver.prototxt\n" +
                       ToPrototxt(plan.solver),
                   "another --epochs, --seed or --set"});
  return files;
}

bool Exists(const std::filesystem::path& path) {
  std::error_code ignored;
  return exists(symlink_status(path, ignored));
}

// Null if the folder has the record of these files.
const PlannedFile* FirstThatDiffers(const std::filesystem::path& record,
                                    const std::vector<PlannedFile>& files) {
  // An ordered object would copy its values, by recursion, as it grows.
  const auto checksums =
      nlohmann::json::parse(ReadFile(record), nullptr, /*allow_exceptions=*/false);
  for (const PlannedFile& file : files) {
    if (!checksums.contains(file.name) || checksums[file.name] != file.checksum) {
      return &file;
    }
  }
  return nullptr;
}

void RequireFreeNames(const std::filesystem::path& folder, const std::vector<PlannedFile>& files) {
  std::vector<std::string> names = {kBestWeightsFile, kOnnxFile, kReportFile};
  for (const PlannedFile& file : files) {
    names.push_back(file.name);
  }
  for (const std::string& name : names) {
    DOPPIO_REQUIRE(!Exists(folder / name),
                   "{} is there already, and is not from `doppio finetune`. Give another --output.",
                   (folder / name).string());
  }
}

}  // namespace

void PrepareFolder(const std::string& name, const Plan& plan) {
  const std::filesystem::path folder = name;
  const std::vector<PlannedFile> files = FilesOf(plan);
  const PlannedFile* differing = files.data();
  if (Exists(folder / kRecordFile)) {
    differing = FirstThatDiffers(folder / kRecordFile, files);
    const bool has_results =
        Exists(folder / kBestWeightsFile) || !SnapshotsUnder(folder / kRunPrefix).empty();
    DOPPIO_REQUIRE(differing == nullptr || !has_results,
                   "{} has a run with {}. Give another --output, or remove that folder. To go on "
                   "from its weights, give it as --from.",
                   name, differing->follows_from);
  } else {
    RequireFreeNames(folder, files);
  }
  std::error_code error;
  create_directories((folder / kRunPrefix).parent_path(), error);
  DOPPIO_REQUIRE(!error, "{}: cannot make the folder: {}.", name, error.message());
  // The record comes first, so that the next call can finish what a killed one has begun.
  if (differing != nullptr) {
    Json checksums;
    for (const PlannedFile& file : files) {
      checksums[file.name] = file.checksum;
    }
    WriteFileAtomically(folder / kRecordFile, JsonLine(checksums), IfExists::kKeepBackup);
  }
  for (const PlannedFile& file : files) {
    const std::filesystem::path path = folder / file.name;
    if (!Exists(path) || (differing != nullptr && ReadFile(path) != file.bytes)) {
      WriteFileAtomically(path, file.bytes, IfExists::kKeepBackup);
    }
  }
}

}  // namespace caffe
