// Object detection annotation files. Every Error from here names the file.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

using LabelsByName = std::map<std::string, int>;

// Reads a LabelMap prototxt. Unless `strict`, the later of two items with the same name is used.
LabelsByName ReadLabelMap(const std::string& path, bool strict);

enum class AnnotationFormat {
  kVoc,   // "xml": Pascal VOC's.
  kCoco,  // "json": COCO's, split into a file for each image as SSD does. Its names are numbers.
  kText,  // "txt": lines of label, xmin, ymin, xmax, ymax. It needs no label map.
};

AnnotationFormat AnnotationFormatNamed(const std::string& name);

struct Annotations {
  struct Object {
    int label;
    std::array<float, 4> corners;  // xmin, ymin, xmax and ymax, in pixels.
    bool difficult;
  };

  std::string path;
  // The image's size, or 0 if the file does not give it.
  float height = 0;
  float width = 0;
  std::vector<Object> objects;
};

Annotations ReadAnnotations(const std::string& path, AnnotationFormat format,
                            const LabelsByName& labels);

// For use without a label map: `label_of` gives the label of each class name.
Annotations ReadVocAnnotations(const std::string& path,
                               const std::function<int(const std::string& name)>& label_of);

// Throws if the file states another image size, or a box has invalid corners for this size.
void CheckAnnotations(const Annotations& annotations, float height, float width);

// Normalises the boxes to an image of this size, and groups them by label. The result holds no
// image. Throws as CheckAnnotations does.
AnnotatedDatum ToAnnotatedDatum(const Annotations& annotations, float height, float width);

}  // namespace caffe
