#include "io/annotations.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "io/text/json_text.hpp"
#include "io/text/lines.hpp"

namespace caffe {
namespace {

float NumberIn(std::string_view text, const char* name) {
  const std::optional<double> value = ParseNumber(text);
  DOPPIO_REQUIRE(value && std::isfinite(static_cast<float>(*value)),
                 "{} is \"{}\", but must be a number.", name, text);
  return static_cast<float>(*value);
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

Annotations::Object VocObject(const pugi::xml_node& object,
                              const std::function<int(const std::string&)>& label_of) {
  const pugi::xml_node box = object.child("bndbox");
  DOPPIO_REQUIRE(!box.empty() && box.next_sibling("bndbox").empty(),
                 "the <object> must have one <bndbox>.");
  const auto corner = [&](const char* name) { return NumberIn(box.child_value(name), name); };
  return {label_of(object.child_value("name")),
          {corner("xmin"), corner("ymin"), corner("xmax"), corner("ymax")},
          object.child("difficult").text().as_bool()};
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
    const nlohmann::json file = nlohmann::json::parse(ReadJsonText(path));
    const nlohmann::json& image = file.at("image");
    Annotations annotations = {path, image.value("height", 0.0F), image.value("width", 0.0F), {}};
    // SSD's script leaves the list out for an image with no objects.
    for (const auto& [key, objects] : file.items()) {
      if (key == "annotation" || key == "annotations") {
        for (const nlohmann::json& object : objects) {
          DOPPIO_REQUIRE(!image.contains("id") || !object.contains("image_id") ||
                             image["id"].type() != object["image_id"].type() ||
                             image["id"] == object["image_id"],
                         "{}: it is for the image {}, but has a box of the image {}. Give each "
                         "image a file of its own.",
                         path, image["id"].dump(), object["image_id"].dump());
          annotations.objects.push_back(At(path, [&] { return CocoObject(object, labels); }));
        }
      } else {
        DOPPIO_REQUIRE(!objects.is_array() || objects.empty() || !objects[0].contains("bbox"),
                       "{}: its boxes are under \"{}\". Name that list \"annotation\".", path, key);
      }
    }
    return annotations;
  } catch (const nlohmann::json::exception& error) {
    Fail("{}: it is not COCO's JSON for one image: {}.", path, error.what());
  }
}

Annotations::Object TextObject(const std::vector<std::string_view>& words) {
  DOPPIO_REQUIRE(words.size() == 5, "a line must have a label, xmin, ymin, xmax and ymax.");
  const float label = NumberIn(words[0], "the label");
  DOPPIO_REQUIRE(label == std::floor(label) && std::abs(label) < 1 << 24,
                 "the label is {}, but must be the whole number of a class.", words[0]);
  return {static_cast<int>(label),
          {NumberIn(words[1], "xmin"), NumberIn(words[2], "ymin"), NumberIn(words[3], "xmax"),
           NumberIn(words[4], "ymax")},
          false};
}

Annotations ReadBoxLines(const std::string& path) {
  Annotations annotations = {path, 0, 0, {}};
  for (const TextLine& line : ReadLines(path)) {
    const std::vector<std::string_view> words = SplitWords(line.text, ",");
    if (words[0][0] != '#') {
      annotations.objects.push_back(
          At(fmt::format("{}:{}", path, line.number), [&] { return TextObject(words); }));
    }
  }
  return annotations;
}

// Throws on what a box in another convention looks like.
void RequireCornersInPixels(const std::array<float, 4>& corners, float height, float width) {
  // Annotators do overshoot the edge, and VOC counts from 1.
  const auto is_near = [](float first, float last, float side) {
    const float margin = 1 + side / 10;
    return first >= -margin && last <= side + margin;
  };
  const auto is_small = [](float corner) { return std::abs(corner) < 1.5F; };
  const auto is_whole = [](float corner) { return corner == std::floor(corner); };
  const auto& [xmin, ymin, xmax, ymax] = corners;
  DOPPIO_REQUIRE(!std::all_of(corners.begin(), corners.end(), is_small) ||
                     std::all_of(corners.begin(), corners.end(), is_whole),
                 "it is in fractions of the image, as YOLO's are. Give its corners in pixels.");
  DOPPIO_REQUIRE(xmin <= xmax && ymin <= ymax,
                 "it ends before it starts. Give xmin, ymin, xmax and ymax; only JSON has a width "
                 "and a height.");
  DOPPIO_REQUIRE(is_near(xmin, xmax, width) && is_near(ymin, ymax, height),
                 "it reaches far outside the image, which is {} wide and {} high. Check that it "
                 "belongs to this image and is in this format, or clip it.",
                 width, height);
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

Annotations ReadVocAnnotations(const std::string& path,
                               const std::function<int(const std::string& name)>& label_of) {
  const std::string text = ReadText(path);
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(
      text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata, pugi::encoding_utf8);
  DOPPIO_REQUIRE(result,
                 "{}: it is not XML ({}). For another format, convert_annoset takes --label_type.",
                 PlaceIn(path, text, result.offset), result.description());
  const pugi::xml_node root = document.child("annotation");
  DOPPIO_REQUIRE(!root.empty(), "{}: it has no <annotation>, so it is not in Pascal VOC's format.",
                 path);
  const auto side = [&](const char* name) {
    const float length = root.child("size").child(name).text().as_float();
    return std::isfinite(length) ? length : 0;
  };
  Annotations annotations = {path, side("height"), side("width"), {}};
  const pugi::xml_node stray = root.select_node(".//bndbox[not(ancestor::object)]").node();
  DOPPIO_REQUIRE(stray.empty(), "{}: this <bndbox> is in <{}>. Put each box in an <object>.",
                 PlaceIn(path, text, stray.offset_debug()), stray.parent().name());
  for (const pugi::xpath_node& found : root.select_nodes(".//object")) {
    const pugi::xml_node object = found.node();
    annotations.objects.push_back(At(PlaceIn(path, text, object.offset_debug()),
                                     [&] { return VocObject(object, label_of); }));
  }
  return annotations;
}

Annotations ReadAnnotations(const std::string& path, AnnotationFormat format,
                            const LabelsByName& labels) {
  switch (format) {
    case AnnotationFormat::kVoc:
      return ReadVocAnnotations(path,
                                [&](const std::string& name) { return LabelNamed(name, labels); });
    case AnnotationFormat::kCoco:
      return ReadCoco(path, labels);
    default:
      return ReadBoxLines(path);
  }
}

void CheckAnnotations(const Annotations& annotations, float height, float width) {
  const bool has_size = annotations.height > 0 && annotations.width > 0;
  DOPPIO_REQUIRE(!has_size || (annotations.height == height && annotations.width == width),
                 "{}: it is for an image {} wide and {} high, but the image, upright by its EXIF "
                 "orientation, is {} wide and {} high. Give the size and the boxes of that image.",
                 annotations.path, annotations.width, annotations.height, width, height);
  for (const Annotations::Object& object : annotations.objects) {
    const std::array<float, 4>& corners = object.corners;
    At(fmt::format("{}: the box from ({}, {}) to ({}, {})", annotations.path, corners[0],
                   corners[1], corners[2], corners[3]),
       [&] { RequireCornersInPixels(corners, height, width); });
  }
}

AnnotatedDatum ToAnnotatedDatum(const Annotations& annotations, float height, float width) {
  CheckAnnotations(annotations, height, width);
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
    box->set_xmin(corners[0] / width);
    box->set_ymin(corners[1] / height);
    box->set_xmax(corners[2] / width);
    box->set_ymax(corners[3] / height);
    box->set_difficult(difficult);
  }
  return record;
}

}  // namespace caffe
