#include "tools/predict/input_slots.hpp"

#include <algorithm>
#include <filesystem>

#include <gflags/gflags.h>
#include <glob.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/layer_kinds.hpp"
#include "io/arrays/npy.hpp"
#include "io/file_kind.hpp"
#include "io/text/image_folder.hpp"
#include "tools/command_line.hpp"

DECLARE_string(input);

namespace caffe {
namespace {

std::vector<std::string> FilesMatching(const std::string& pattern) {
  glob_t found = {};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs yet.
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return files;
}

std::vector<std::string> VisibleFilesIn(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().filename().string()[0] != '.') {
      files.push_back(entry.path());
    }
  }
  DOPPIO_REQUIRE(!error, "{}: cannot list the folder: {}.", folder, error.message());
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<std::string> FilesAt(const std::string& path) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  if (!is_folder &&
      (path.find_first_of("*?[") == std::string::npos || std::filesystem::exists(path, ignored))) {
    return {path};
  }
  std::vector<std::string> files = is_folder ? VisibleFilesIn(path) : FilesMatching(path);
  const auto others = std::stable_partition(files.begin(), files.end(), [&](const auto& file) {
    return IsNamedLikeAnImage(file) && !std::filesystem::is_directory(file, ignored);
  });
  DOPPIO_REQUIRE(others != files.begin(), "{}: {}", path,
                 is_folder ? "the folder has no images. Folders inside it are not searched."
                           : "no image matches this pattern.");
  LOG_IF(WARNING, others != files.end())
      << ForTerminal(fmt::format("{}: leaving out {}, such as {}. Only images are read.", path,
                                 Counted(files.end() - others, "file"), *others));
  files.erase(others, files.end());
  return files;
}

std::vector<InputSlot> EmptySlots(NetParameter* net) {
  std::vector<InputSlot> slots;
  for (LayerParameter& layer : *net->mutable_layer()) {
    if (!IsKind(layer, LayerKind::kInput)) {
      continue;
    }
    auto& shapes = *layer.mutable_input_param()->mutable_shape();
    const BlobShape first = shapes.empty() ? BlobShape() : shapes[0];
    for (int i = 0; i < layer.top_size(); ++i) {
      if (i == shapes.size()) {
        *shapes.Add() = first;
      }
      slots.push_back({layer.top(i), &shapes[i], {}});
    }
  }
  return slots;
}

void AddFiles(const std::string& path, InputSlot* slot) {
  const std::vector<std::string> files = FilesAt(path);
  slot->files.insert(slot->files.end(), files.begin(), files.end());
}

void AssignFile(const std::string& entry, std::vector<InputSlot>* slots) {
  std::vector<std::string> names;
  InputSlot* only = nullptr;
  for (InputSlot& slot : *slots) {
    if (entry.rfind(slot.name + "=", 0) == 0) {
      AddFiles(entry.substr(slot.name.size() + 1), &slot);
      return;
    }
    if (slot.name != kImInfo || slots->size() == 1) {
      names.push_back(slot.name);
      only = &slot;
    }
  }
  DOPPIO_REQUIRE(
      only != nullptr,
      "the net has no Input layer to take {}. Use its deploy version, or the --stage that has one.",
      entry);
  const std::string blob = entry.substr(0, entry.find('='));
  DOPPIO_REQUIRE(blob == entry || std::filesystem::exists(entry),
                 "the net has no input \"{}\", only \"{}\".{}", blob, fmt::join(names, "\", \""),
                 DidYouMean(blob, names));
  DOPPIO_REQUIRE(names.size() == 1,
                 "the net has the inputs \"{}\". Say which one takes {}, as in --input={}={}.",
                 fmt::join(names, "\", \""), entry, names[0], entry);
  AddFiles(entry, only);
}

}  // namespace

std::vector<std::string> InputEntries(const std::vector<std::string>& names,
                                      const std::vector<std::string>& files) {
  std::vector<std::string> entries = SplitAroundNames(FLAGS_input, names);
  entries.insert(entries.end(), files.begin(), files.end());
  return entries;
}

std::vector<std::string> InputEntries(const NetParameter& net,
                                      const std::vector<std::string>& files) {
  std::vector<std::string> names;
  for (const LayerParameter& layer : net.layer()) {
    if (IsKind(layer, LayerKind::kInput)) {
      names.insert(names.end(), layer.top().begin(), layer.top().end());
    }
  }
  return InputEntries(names, files);
}

GivenShapes ShapesOfArrays(const std::vector<std::string>& files) {
  return [files](const std::vector<std::string>& names) {
    std::map<std::string, Shape> shapes;
    for (const std::string& entry : InputEntries(names, files)) {
      for (const std::string& name : names) {
        const bool is_named = entry.rfind(name + "=", 0) == 0;
        const std::string file = entry.substr(is_named ? name.size() + 1 : 0);
        std::error_code ignored;
        if ((is_named || names.size() == 1) && std::filesystem::is_regular_file(file, ignored) &&
            KindOfFile(file) == FileKind::kNpy) {
          shapes[name] = ReadNpy(file).shape();
        }
      }
    }
    return shapes;
  };
}

std::vector<InputSlot> AssignFiles(const std::vector<std::string>& entries, NetParameter* net) {
  std::vector<InputSlot> slots = EmptySlots(net);
  for (const std::string& entry : entries) {
    AssignFile(entry, &slots);
  }
  return slots;
}

}  // namespace caffe
