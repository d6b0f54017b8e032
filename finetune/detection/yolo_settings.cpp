#include "finetune/detection/yolo_settings.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include <glog/logging.h>
#include <yaml-cpp/yaml.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/layouts/image_lists.hpp"
#include "io/file.hpp"

namespace caffe::detection {
namespace {

bool IsSettings(const DataFolder& folder, const Path& file) {
  if (!HasExtension(file, ".yaml") && !HasExtension(file, ".yml")) {
    return false;
  }
  return folder.given.empty() ? AnyTextIn(folder.root / file).find("names") != std::string::npos
                              : file == folder.given;
}

// They are a list, or a map from the numbers of the classes.
std::vector<std::string> ClassNamesIn(const YAML::Node& names, const std::string& path) {
  if (!names.IsDefined()) {
    return {};
  }
  for (const auto& entry : names) {
    const YAML::Node name = names.IsMap() ? entry.second : YAML::Node(entry);
    DOPPIO_REQUIRE(name.IsScalar() && !name.Scalar().empty(),
                   "{}: one of its classes has no name. Give it one.", path);
  }
  if (!names.IsMap()) {
    return names.as<std::vector<std::string>>();
  }
  std::vector<std::string> list;
  for (const auto& [label, name] : names.as<std::map<int, std::string>>()) {
    DOPPIO_REQUIRE(label == static_cast<int>(list.size()),
                   "{}: its names have no class {}. Number them from 0, with no gap.", path,
                   list.size());
    list.push_back(name);
  }
  return list;
}

std::vector<std::string> EntriesIn(const YAML::Node& node) {
  if (!node.IsDefined() || node.IsNull()) {
    return {};
  }
  return node.IsSequence() ? node.as<std::vector<std::string>>()
                           : std::vector{node.as<std::string>()};
}

// What an entry may name.
std::set<Path> FoldersAndTextFiles(const DataFolder& folder) {
  std::set<Path> places;
  for (const Path& file : folder.files) {
    Path place = HasExtension(file, ".txt") ? file : file.parent_path();
    while (!place.empty() && places.insert(place).second) {
      place = place.parent_path();
    }
  }
  return places;
}

// An entry starts from wherever the data once was, so only its end counts: all of it must end the
// place's path, or it must end in the whole way from `home`, the settings' folder, to the place.
std::optional<Path> PlaceOf(std::string entry, const std::set<Path>& places, const Path& home) {
  std::replace(entry.begin(), entry.end(), '\\', '/');
  const Path name = (Path("/") / entry / "").lexically_normal().parent_path().relative_path();
  if (name.empty()) {
    return home;
  }
  std::optional<Path> best;
  const auto rank = [&](const Path& place) {
    return std::tuple(CommonEnd(place, name), CommonStart(place, home), -DepthOf(place));
  };
  for (const Path& place : places) {
    const int common = CommonEnd(place, name);
    const bool fits =
        common == DepthOf(name) || common >= DepthOf(place) - CommonStart(place, home);
    if (common > 0 && fits && (!best || rank(place) > rank(*best))) {
      best = place;
    }
  }
  return best;
}

// What is named for training keeps that part, so `val` may repeat `train` to name nothing.
std::map<Path, Part> PartsIn(const YAML::Node& settings, const DataFolder& folder,
                             const Path& file) {
  const std::set<Path> places = FoldersAndTextFiles(folder);
  std::map<Path, Part> parts;
  std::vector<PartList> lists;
  for (const char* key : {"train", "val", "test"}) {
    const Part part = PartNamed(key);
    for (const std::string& entry : EntriesIn(settings[key])) {
      const std::optional<Path> place = PlaceOf(entry, places, file.parent_path());
      LOG_IF(WARNING, !place && part != Part::kTest) << ForTerminal(
          fmt::format("{}: ignoring \"{}: {}\", as the data has no such folder or list.",
                      (folder.root / file).string(), key, entry));
      if (place && parts.emplace(*place, part).second && HasExtension(*place, ".txt")) {
        lists.push_back({folder.root / *place, part});
      }
    }
  }
  for (const auto& [image, part] : ReadPartLists(lists, folder.Whole(folder.Images()))) {
    parts[image.lexically_relative(folder.root)] = part;
  }
  return parts;
}

}  // namespace

YoloSettings::YoloSettings(const DataFolder& folder) {
  const auto file = std::find_if(folder.files.begin(), folder.files.end(),
                                 [&](const Path& each) { return IsSettings(folder, each); });
  if (file == folder.files.end()) {
    return;
  }
  path = folder.root / *file;
  try {
    const YAML::Node settings = YAML::Load(ReadText(path));
    class_names = ClassNamesIn(settings["names"], path);
    const size_t count = settings["nc"].as<size_t>(class_names.size());
    DOPPIO_REQUIRE(class_names.empty() || count == class_names.size(),
                   "{}: nc is {}, but it has {}. Is a name missing, or a comma?", path, count,
                   Counted(class_names.size(), "name"));
    has_keypoints = settings["kpt_shape"].IsDefined();
    parts = PartsIn(settings, folder, *file);
    for (const auto& [place, part] : parts) {
      names_training |= part == Part::kTraining;
      names_validation |= part == Part::kValidation;
    }
  } catch (const YAML::Exception& error) {
    Fail("{}: it is not YOLO's YAML, with a list of names: {}.", path, error.what());
  }
}

Part YoloSettings::PartOf(const Path& image) const {
  Path place = image;
  while (!place.empty() && parts.count(place) == 0) {
    place = place.parent_path();
  }
  if (const auto named = parts.find(place); named != parts.end()) {
    // Without `val`, the images for training may still be split by their own folders or lists.
    const bool is_open = named->second == Part::kTraining && !names_validation && place != image;
    return is_open ? PartNamedIn(image.parent_path().lexically_relative(place)) : named->second;
  }
  const Part part = PartNamedIn(image.parent_path());
  const bool is_overruled =
      part == Part::kValidation ? names_validation : part != Part::kTest && names_training;
  return is_overruled ? Part::kLeftOut : part;
}

}  // namespace caffe::detection
