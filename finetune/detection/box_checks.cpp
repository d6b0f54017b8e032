#include "finetune/detection/box_checks.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/images.hpp"
#include "io/image.hpp"
#include "kernels/detection/box.hpp"

namespace caffe::detection {
namespace {

// Counts of an image's boxes.
struct Corrections {
  size_t clipped = 0;  // By more than a pixel.
  size_t empty = 0;
};

Corrections ClipToImage(Annotations* annotations) {
  const Box image = {0, 0, annotations->width, annotations->height};
  Corrections corrections;
  std::vector<Annotations::Object> kept;
  for (const auto& [label, corners, difficult] : annotations->objects) {
    const Box box = BoxAt(corners.data());
    const Box inside = Clipped(box, image);
    DOPPIO_REQUIRE(Area(box) == 0 || Area(inside) > 0,
                   "{}: the box from ({}, {}) to ({}, {}) is outside the image, which is {} wide "
                   "and {} high.",
                   annotations->path, box.xmin, box.ymin, box.xmax, box.ymax, image.xmax,
                   image.ymax);
    if (Area(box) == 0) {
      ++corrections.empty;
      continue;
    }
    const float overshoot =
        std::max({-box.xmin, -box.ymin, box.xmax - image.xmax, box.ymax - image.ymax});
    corrections.clipped += overshoot > 1 ? 1 : 0;
    kept.push_back({label, inside.corners(), difficult});
  }
  annotations->objects = std::move(kept);
  return corrections;
}

Corrections FitToImage(const std::string& path, bool in_fractions, Annotations* annotations) {
  std::error_code ignored;
  DOPPIO_REQUIRE(std::filesystem::exists(path, ignored), "{}: there is no file {}.",
                 annotations->path, path);
  const Image image = ReadImage(path);
  const auto height = static_cast<float>(image.height);
  const auto width = static_cast<float>(image.width);
  if (in_fractions) {
    for (Annotations::Object& object : annotations->objects) {
      object.corners = Scaled(BoxAt(object.corners.data()), width, height).corners();
    }
  }
  CheckAnnotations(*annotations, height, width);
  annotations->height = height;
  annotations->width = width;
  return ClipToImage(annotations);
}

void WarnOfBoxes(const FoundBoxes& boxes, const std::vector<Corrections>& corrections,
                 size_t Corrections::*kind, const char* what) {
  size_t count = 0;
  std::string first;
  for (size_t i = 0; i < corrections.size(); ++i) {
    first = count == 0 ? boxes.images[i].annotations.path : first;
    count += corrections[i].*kind;
  }
  LOG_IF(WARNING, count > 0) << ForTerminal(fmt::format(
      "{}: {}.{}", first, what, count > 1 ? fmt::format(" There are {} such boxes.", count) : ""));
}

// Where a class has boxes.
struct ClassUse {
  int64_t for_training = 0;
  std::string file;  // One of them.
};

}  // namespace

void FitBoxesToImages(const Path& root, FoundBoxes* boxes) {
  std::vector<Corrections> corrections(boxes->images.size());
  CheckEach(corrections.size(), [&](size_t i) {
    FoundImage& image = boxes->images[i];
    corrections[i] = FitToImage(root / image.path, boxes->in_fractions, &image.annotations);
  });
  WarnOfBoxes(*boxes, corrections, &Corrections::clipped,
              "a box reaches a little outside its image, and is clipped");
  WarnOfBoxes(*boxes, corrections, &Corrections::empty, "a box has no area, and is left out");
}

void CheckClasses(const FoundBoxes& boxes) {
  const std::vector<std::string>& names = boxes.class_names;
  std::set<std::string> seen;
  for (const std::string& name : names) {
    LOG_IF(WARNING, !seen.insert(name).second) << ForTerminal(fmt::format(
        "{}: two classes are named \"{}\", and are learnt apart.", boxes.class_file, name));
  }
  std::vector<ClassUse> uses(names.size());
  for (const FoundImage& image : boxes.images) {
    for (const Annotations::Object& object : image.annotations.objects) {
      ClassUse& use = uses[object.label];
      if (!object.difficult) {
        use.for_training += image.part == Part::kTraining ? 1 : 0;
        use.file = image.annotations.path;
      }
    }
  }
  std::vector<std::string> common;
  std::vector<std::string> unused;
  for (size_t label = 0; label < names.size(); ++label) {
    if (uses[label].for_training > 1) {
      common.push_back(names[label]);
    } else if (uses[label].file.empty()) {
      unused.push_back(names[label]);
    }
  }
  CheckEach(names.size(), [&](size_t label) {
    DOPPIO_REQUIRE(uses[label].for_training > 0 || uses[label].file.empty(),
                   "{}: the class \"{}\" has boxes for validation, but none to train on.{}",
                   uses[label].file, names[label], DidYouMean(names[label], common));
  });
  for (size_t label = 0; label < names.size(); ++label) {
    LOG_IF(WARNING, uses[label].for_training == 1) << ForTerminal(
        fmt::format("{}: the class \"{}\" has only one box to train on.{}", uses[label].file,
                    names[label], DidYouMean(names[label], common)));
  }
  LOG_IF(WARNING, !unused.empty()) << ForTerminal(
      fmt::format("{}: no box has the {} \"{}\". The model will find none.", boxes.class_file,
                  unused.size() == 1 ? "class" : "classes", fmt::join(unused, "\", \"")));
}

}  // namespace caffe::detection
