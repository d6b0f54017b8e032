#include "io/text/instances.hpp"

#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "base/check.hpp"
#include "io/text/json.hpp"
#include "io/text/json_text.hpp"
#include "io/text/lines.hpp"

namespace caffe {
namespace {

// Tools write the id 7 as 7, 7.0 or "7". Such ids are equal, and sort before those that are words.
Json IdIn(const Json& entry, const char* key) {
  DOPPIO_REQUIRE(entry.contains(key), "it has no \"{}\".", key);
  const Json& id = entry[key];
  const std::string text = id.is_string() ? id.get<std::string>() : "";
  const bool may_be_number = !text.empty() && text.find_first_of("[{") == std::string::npos;
  const Json parsed = may_be_number ? Json::parse(text, nullptr, false) : id;
  return parsed.is_number_integer() ? parsed : id;
}

// 0 if it is absent.
float NumberOrZero(const Json& entry, const char* key) {
  const Json value = entry.value(key, Json());
  if (value.is_string()) {
    return static_cast<float>(ParseNumber(value.get<std::string>()).value_or(0));
  }
  return value.is_null() ? 0 : value.get<float>();
}

class InstancesReader {
 public:
  explicit InstancesReader(std::string path) : path_(std::move(path)) {}

  Instances Read() {
    try {
      file_ = Json::parse(ReadJsonText(path_));
    } catch (const Json::exception& error) {
      Fail("{}: it is not JSON: {}.", path_, error.what());
    }
    ReadCategories();
    ForEachIn("images", [&](const Json& image) { AddImage(image); });
    ForEachIn("annotations", [&](const Json& object) { AddObject(object); });
    return std::move(instances_);
  }

 private:
  void ForEachIn(const char* list, const std::function<void(const Json&)>& read) const {
    DOPPIO_REQUIRE(file_.contains(list) && file_[list].is_array(),
                   "{}: it has no list of \"{}\", so it is not COCO's file of instances.", path_,
                   list);
    for (size_t i = 0; i < file_[list].size(); ++i) {
      At(fmt::format("{}: {}[{}]", path_, list, i), [&] {
        try {
          read(file_[list][i]);
        } catch (const Json::exception& error) {
          Fail("it is not in COCO's format: {}.", error.what());
        }
      });
    }
  }

  void ReadCategories() {
    std::map<Json, std::string> names;
    ForEachIn("categories", [&](const Json& category) {
      const Json id = IdIn(category, "id");
      const Json name = category.value("name", id);
      DOPPIO_REQUIRE(!name.is_null() && name != "", "its name is empty. Give it one.");
      const std::string text = name.is_string() ? name.get<std::string>() : name.dump();
      DOPPIO_REQUIRE(names.emplace(id, text).first->second == text,
                     "\"{}\" has the id {}, as \"{}\" does.", text, id.dump(), names[id]);
    });
    for (const auto& [id, name] : names) {
      labels_[id] = static_cast<int>(instances_.class_names.size());
      instances_.class_names.push_back(name);
    }
  }

  void AddImage(const Json& image) {
    const Json id = IdIn(image, "id");
    const auto name = image.at("file_name").get<std::string>();
    const auto [earlier, is_new] = images_.emplace(id, instances_.images.size());
    DOPPIO_REQUIRE(is_new, "\"{}\" has the id {}, as \"{}\" does.", name, id.dump(),
                   instances_.images[earlier->second].path);
    instances_.images.push_back({name,
                                 {fmt::format("{}: image \"{}\"", path_, name),
                                  NumberOrZero(image, "height"),
                                  NumberOrZero(image, "width"),
                                  {}}});
  }

  void AddObject(const Json& object) {
    const auto index = images_.find(IdIn(object, "image_id"));
    DOPPIO_REQUIRE(index != images_.end(), "its image_id is {}, but no image has that id.",
                   object["image_id"].dump());
    AnnotatedImage& image = instances_.images[index->second];
    const auto label = labels_.find(IdIn(object, "category_id"));
    DOPPIO_REQUIRE(label != labels_.end(),
                   "a box in \"{}\" has the category_id {}, but no category has that id.",
                   image.path, object["category_id"].dump());
    DOPPIO_REQUIRE(object.contains("bbox") && object["bbox"].size() == 4,
                   "an object in \"{}\" needs a bbox of x, y, width and height.", image.path);
    const auto [x, y, width, height] = object["bbox"].get<std::array<float, 4>>();
    image.annotations.objects.push_back(
        {label->second, {x, y, x + width, y + height}, NumberOrZero(object, "iscrowd") != 0});
  }

  std::string path_;
  Json file_;
  std::map<Json, int> labels_;     // By the category's id.
  std::map<Json, size_t> images_;  // Their places in `instances_`, by id.
  Instances instances_;
};

// To a thousandth of a pixel, which hides the rounding of float.
double Tidy(double pixels) { return std::round(pixels * 1000) / 1000; }

}  // namespace

Instances ReadInstances(const std::string& path) { return InstancesReader(path).Read(); }

std::string InstancesAsJson(const Instances& instances) {
  Json categories = Json::array();
  for (const std::string& name : instances.class_names) {
    categories.push_back({{"id", categories.size() + 1}, {"name", name}});
  }
  Json images = Json::array();
  Json objects = Json::array();
  for (const auto& [path, annotations] : instances.images) {
    DOPPIO_REQUIRE(Json::parse(JsonLine(path)) == path,
                   "{:?}: JSON cannot hold a name that is not in UTF-8. Rename it.", path);
    images.push_back({{"id", images.size() + 1},
                      {"file_name", path},
                      {"height", std::lround(annotations.height)},
                      {"width", std::lround(annotations.width)}});
    for (const auto& [label, corners, is_crowd] : annotations.objects) {
      const double width = Tidy(corners[2] - corners[0]);
      const double height = Tidy(corners[3] - corners[1]);
      objects.push_back({{"id", objects.size() + 1},
                         {"image_id", images.size()},
                         {"category_id", label + 1},
                         {"bbox", {Tidy(corners[0]), Tidy(corners[1]), width, height}},
                         {"area", Tidy(width * height)},
                         {"iscrowd", is_crowd ? 1 : 0}});
    }
  }
  return JsonLine({{"categories", std::move(categories)},
                   {"images", std::move(images)},
                   {"annotations", std::move(objects)}});
}

}  // namespace caffe
