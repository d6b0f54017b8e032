#include "finetune/detection/yolo_settings.hpp"

#include <algorithm>
#include <map>

#include <yaml-cpp/yaml.h>

#include "base/check.hpp"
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

// As "/images/val/". They start from wherever the data once was, so only their ends count.
std::vector<std::string> FoldersIn(const YAML::Node& node) {
  if (!node.IsDefined() || node.IsNull()) {
    return {};
  }
  std::vector<std::string> folders =
      node.IsSequence() ? node.as<std::vector<std::string>>() : std::vector{node.as<std::string>()};
  for (std::string& folder : folders) {
    folder = (Path("/") / folder / "").lexically_normal();
  }
  return folders;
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
    has_keypoints = settings["kpt_shape"].IsDefined();
    const std::vector<std::string> training = FoldersIn(settings["train"]);
    for (const std::string& place : FoldersIn(settings["val"])) {
      if (std::count(training.begin(), training.end(), place) == 0) {
        validation_folders.push_back(place);
      }
    }
  } catch (const YAML::Exception& error) {
    Fail("{}: it is not YOLO's YAML, with a list of names: {}.", path, error.what());
  }
}

Part YoloSettings::PartOf(const Path& image) const {
  const std::string place = "/" + image.string();
  const auto holds_it = [&](const std::string& folder) {
    return place.find(folder) != std::string::npos;
  };
  return std::any_of(validation_folders.begin(), validation_folders.end(), holds_it)
             ? Part::kValidation
             : PartNamedIn(image.parent_path());
}

}  // namespace caffe::detection
