#include "io/annotations.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <sstream>
#include <string_view>
#include <type_traits>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"

namespace caffe {
namespace {

template <typename T>
T NumberIn(std::string_view text, const char* name) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  DOPPIO_REQUIRE(error == std::errc() && end == text.data() + text.size() && std::isfinite(value),
                 "{} is \"{}\", but must be a {}number.", name, text,
                 std::is_integral_v<T> ? "whole " : "");
  return value;
}

int LabelNamed(const std::string& name, const LabelsByName& labels) {
  if (const auto found = labels.find(name); found != labels.end()) {
    return found->second;
  }
  std::vector<std::string> names;
  for (const auto& [known, label] : labels) {
    names.push_back(known);
  }
  Fail("the label map has no class \"{}\".{}", name, DidYouMean(name, names));
}

std::string PlaceIn(const std::string& path, const std::string& text, ptrdiff_t offset) {
  const auto end = text.begin() + std::clamp<ptrdiff_t>(offset, 0, text.end() - text.begin());
  return fmt::format("{}:{}", path, 1 + std::count(text.begin(), end, '\n'));
}

Annotations::Object VocObject(const pugi::xml_node& object, const LabelsByName& labels) {
  const pugi::xml_node box = object.child("bndbox");
  DOPPIO_REQUIRE(!box.empty(), "the <object> has no <bndbox>.");
  const auto corner = [&](const char* name) {
    return NumberIn<float>(box.child_value(name), name);
  };
  return {LabelNamed(object.child_value("name"), labels),
          {corner("xmin"), corner("ymin"), corner("xmax"), corner("ymax")},
          object.child("difficult").text().as_bool()};
}

Annotations ReadVoc(const std::string& path, const LabelsByName& labels) {
  const std::string text = ReadText(path);
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(
      text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata, pugi::encoding_utf8);
  DOPPIO_REQUIRE(result, "{}: it is not XML ({}). For another format, give --label_type.",
                 PlaceIn(path, text, result.offset), result.description());
  const pugi::xml_node root = document.child("annotation");
  DOPPIO_REQUIRE(!root.empty(), "{}: it has no <annotation>, so it is not in Pascal VOC's format.",
                 path);
  const auto side = [&](const char* name) {
    const float length = root.child("size").child(name).text().as_float();
    return std::isfinite(length) ? length : 0;
  };
  Annotations annotations = {side("height"), side("width"), {}};
  for (const pugi::xml_node& object : root.children("object")) {
    annotations.objects.push_back(
        At(PlaceIn(path, text, object.offset_debug()), [&] { return VocObject(object, labels); }));
  }
  return annotations;
}

std::string NameOfCategory(const nlohmann::json& id) {
  if (id.is_string()) {
    return id.get<std::string>();
  }
  return id.is_number_integer() ? id.dump() : fmt::format("{}", id.get<double>());
}

Annotations::Object CocoObject(const nlohmann::json& object, const LabelsByName& labels) {
  const nlohmann::json& category = object.at("category_id");
  const auto [x, y, width, height] = object.at("bbox").get<std::array<float, 4>>();
  return {LabelNamed(NameOfCategory(category), labels),
          {x, y, x + width, y + height},
          object.value("iscrowd", 0.0F) != 0};
}

Annotations ReadCoco(const std::string& path, const LabelsByName& labels) {
  try {
    const nlohmann::json file = nlohmann::json::parse(ReadText(path));
    const nlohmann::json& image = file.at("image");
    Annotations annotations = {image.value("height", 0.0F), image.value("width", 0.0F), {}};
    if (file.contains("annotation")) {
      for (const nlohmann::json& object : file["annotation"]) {
        annotations.objects.push_back(At(path, [&] { return CocoObject(object, labels); }));
      }
    }
    return annotations;
  } catch (const nlohmann::json::exception& error) {
    Fail("{}: it is not COCO's JSON for one image: {}.", path, error.what());
  }
}

Annotations::Object TextObject(const std::vector<std::string>& words) {
  DOPPIO_REQUIRE(words.size() == 5, "a line must have a label, xmin, ymin, xmax and ymax.");
  return {NumberIn<int>(words[0], "the label"),
          {NumberIn<float>(words[1], "xmin"), NumberIn<float>(words[2], "ymin"),
           NumberIn<float>(words[3], "xmax"), NumberIn<float>(words[4], "ymax")},
          false};
}

Annotations ReadBoxLines(const std::string& path) {
  Annotations annotations;
  std::istringstream text(ReadText(path));
  std::string line;
  for (int number = 1; std::getline(text, line); ++number) {
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream stream(line);
    const std::vector<std::string> words(std::istream_iterator<std::string>{stream}, {});
    if (!words.empty() && words[0][0] != '#') {
      annotations.objects.push_back(
          At(fmt::format("{}:{}", path, number), [&] { return TextObject(words); }));
    }
  }
  return annotations;
}

}  // namespace

LabelsByName ReadLabelMap(const std::string& path, bool strict) {
  LabelMap map;
  ReadPrototxt(path, &map);
  LabelsByName labels;
  for (const LabelMapItem& item : map.item()) {
    DOPPIO_REQUIRE(item.has_name() && item.has_label(), "{}: each item needs a name and a label.",
                   path);
    const bool fresh = labels.insert_or_assign(item.name(), item.label()).second;
    DOPPIO_REQUIRE(fresh || !strict, "{}: two items have the name \"{}\".", path, item.name());
  }
  return labels;
}

AnnotationFormat AnnotationFormatNamed(const std::string& name) {
  if (name == "xml") {
    return AnnotationFormat::kVoc;
  }
  DOPPIO_REQUIRE(name == "json" || name == "txt",
                 "there is no format of annotations \"{}\". Use xml, json or txt.", name);
  return name == "json" ? AnnotationFormat::kCoco : AnnotationFormat::kText;
}

Annotations ReadAnnotations(const std::string& path, AnnotationFormat format,
                            const LabelsByName& labels) {
  switch (format) {
    case AnnotationFormat::kVoc:
      return ReadVoc(path, labels);
    case AnnotationFormat::kCoco:
      return ReadCoco(path, labels);
    default:
      return ReadBoxLines(path);
  }
}

AnnotatedDatum ToAnnotatedDatum(const Annotations& annotations) {
  AnnotatedDatum record;
  record.set_type(AnnotatedDatum::BBOX);
  std::map<int, AnnotationGroup*> groups;
  for (const auto& [label, corners, difficult] : annotations.objects) {
    AnnotationGroup*& group = groups[label];
    if (group == nullptr) {
      group = record.add_annotation_group();
      group->set_group_label(label);
    }
    Annotation* const annotation = group->add_annotation();
    annotation->set_instance_id(group->annotation_size() - 1);
    NormalizedBBox* const box = annotation->mutable_bbox();
    box->set_xmin(corners[0] / annotations.width);
    box->set_ymin(corners[1] / annotations.height);
    box->set_xmax(corners[2] / annotations.width);
    box->set_ymax(corners[3] / annotations.height);
    box->set_difficult(difficult);
  }
  return record;
}

}  // namespace caffe
