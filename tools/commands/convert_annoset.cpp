#include <map>
#include <string>
#include <vector>

#include <gflags/gflags.h>

#include "base/check.hpp"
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

// By their lines in the list.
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
  for (const ListedPair& pair : pairs) {
    std::string path;
    try {
      path = FindListedFile(pair.annotation, origin);
    } catch (const Error& error) {
      throw error.At(fmt::format("{}:{}", origin.list, pair.line))
          .WithAdvice("An image with no objects needs an annotation too, with no boxes in it.");
    }
    by_line[pair.line] = ReadAnnotations(path, format, labels);
  }
  return by_line;
}

void ConvertForDetection(const ListOrigin& origin, const std::string& database) {
  const std::vector<ListedPair> pairs = ReadPairList(origin.list);
  const std::map<int, Annotations> annotations = ReadListedAnnotations(pairs, origin);
  std::vector<ListedImage> images;
  images.reserve(pairs.size());
  for (const ListedPair& pair : pairs) {
    images.push_back({pair.image, {-1}, pair.line});
  }
  ConvertImages(images, origin, database,
                [&](const ListedImage& image, const Shape& size, Datum* datum) {
                  return AnnotatedRecord(
                      ToAnnotatedDatum(annotations.at(image.line), static_cast<float>(size[0]),
                                       static_cast<float>(size[1])),
                      datum);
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
  ConvertImages(ReadImageList(origin.list), origin, operands[2],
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
