#include <map>
#include <string>
#include <vector>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/annotations.hpp"
#include "tools/command.hpp"
#include "tools/image_conversion.hpp"

DEFINE_string(anno_type, "",
              "What the list gives for each image: detection (a file of boxes) or classification "
              "(a number). By default, detection if there is a --label_map_file");
DEFINE_string(label_type, "xml",
              "The format of the boxes: xml (Pascal VOC), json (COCO, a file for each image) or "
              "txt (lines of label, xmin, ymin, xmax, ymax)");
DEFINE_string(label_map_file, "", "The name and the label of each class, as a LabelMap in text");
DEFINE_bool(check_label, false, "Fail if the label map has a name twice");

namespace caffe {
namespace {

std::string AnnotatedRecord(AnnotatedDatum record, Datum* datum) {
  record.mutable_datum()->Swap(datum);
  return record.SerializeAsString();
}

// By their lines in the list. As in SSD, an image whose annotation is missing has no objects.
std::map<int, Annotations> ReadListedAnnotations(const std::vector<ListedPair>& pairs,
                                                 const ListOrigin& origin) {
  const AnnotationFormat format = AnnotationFormatNamed(FLAGS_label_type);
  DOPPIO_REQUIRE(
      !FLAGS_label_map_file.empty() || format == AnnotationFormat::kText,
      "give --label_map_file, with an item {{ name: \"cat\" label: 1 }} for each class.");
  const LabelsByName labels = FLAGS_label_map_file.empty()
                                  ? LabelsByName()
                                  : ReadLabelMap(FLAGS_label_map_file, FLAGS_check_label);
  std::map<int, Annotations> by_line;
  std::vector<std::string> missing;
  for (const ListedPair& pair : pairs) {
    std::string path;
    try {
      path = FindListedFile(pair.annotation, origin);
    } catch (const Error& error) {
      missing.push_back(fmt::format("{}:{}: {}", origin.list, pair.line, error.what()));
      continue;
    }
    by_line[pair.line] = ReadAnnotations(path, format, labels);
  }
  DOPPIO_REQUIRE(!by_line.empty(), "{} None of the list's annotations was found.", missing[0]);
  LOG_IF(WARNING, !missing.empty())
      << missing[0] << " Storing " << Counted(missing.size(), "such image") << " with no objects.";
  return by_line;
}

void ConvertForDetection(const ListOrigin& origin, const std::string& database) {
  const std::vector<ListedPair> pairs = ReadPairList(origin.list);
  std::map<int, Annotations> annotations = ReadListedAnnotations(pairs, origin);
  std::vector<ListedImage> images;
  images.reserve(pairs.size());
  for (const ListedPair& pair : pairs) {
    images.push_back({pair.image, {-1}, pair.line});
  }
  ConvertImages(images, origin, database,
                [&](const ListedImage& image, const Shape& size, Datum* datum) {
                  Annotations& given = annotations[image.line];
                  if (given.height <= 0 || given.width <= 0) {
                    given.height = static_cast<float>(size[0]);
                    given.width = static_cast<float>(size[1]);
                  }
                  const std::string stated = fmt::format("{} x {}", given.height, given.width);
                  LOG_IF(WARNING, stated != size.ToString())
                      << origin.list << ":" << image.line << ": the image is " << size
                      << ", but its annotation says " << stated << ". The boxes are scaled to fit.";
                  return AnnotatedRecord(ToAnnotatedDatum(given), datum);
                });
}

void ConvertAnnoset(const Operands& operands) {
  const ListOrigin origin = {operands[1], operands[0], ""};
  if (FLAGS_anno_type == "detection" ||
      (FLAGS_anno_type.empty() && !FLAGS_label_map_file.empty())) {
    ConvertForDetection(origin, operands[2]);
    return;
  }
  DOPPIO_REQUIRE(FLAGS_anno_type.empty() || FLAGS_anno_type == "classification",
                 "--anno_type is \"{}\". Use detection or classification.", FLAGS_anno_type);
  ConvertImages(ReadImageList(origin), origin, operands[2],
                [](const ListedImage& image, const Shape& size, Datum* datum) {
                  return AnnotatedRecord({}, datum);
                });
}

const CommandRegistration kConvertAnnosetCommand({
    "convert_annoset",
    "Make a database for a detector from a list of images and their annotations",
    "ROOT_FOLDER LIST DATABASE",
    {"label_map_file", "anno_type", "label_type", "check_label", "resize_height", "resize_width",
     "min_dim", "max_dim", "shuffle", "gray", "encoded", "encode_type", "check_size", "backend"},
    "--label_map_file=labelmap.prototxt --encoded --shuffle VOCdevkit/ trainval.txt train_lmdb",
    ConvertAnnoset,
    "tools",
});

}  // namespace
}  // namespace caffe
