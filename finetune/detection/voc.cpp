#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/detection/formats.hpp"
#include "finetune/detection/listings.hpp"
#include "finetune/images.hpp"

namespace caffe::detection {
namespace {

bool LooksLikeVoc(const Path& file) {
  const std::string text = AnyTextIn(file);
  return text.find("<annotation>") != std::string::npos ||
         text.find("<annotation ") != std::string::npos;
}

// All the XML in each folder that has any in this format, so that a damaged file is reported.
std::vector<Path> VocFiles(const DataFolder& folder) {
  std::vector<Path> files = folder.FilesEndingIn(".xml");
  std::set<Path> places;
  for (const Path& file : files) {
    if (places.count(file.parent_path()) == 0 && LooksLikeVoc(folder.root / file)) {
      places.insert(file.parent_path());
    }
  }
  const auto is_other = [&](const Path& file) { return places.count(file.parent_path()) == 0; };
  files.erase(std::remove_if(files.begin(), files.end(), is_other), files.end());
  return files;
}

using ImagesByStem = std::multimap<std::string, Path>;

ImagesByStem ImagesButMasks(const DataFolder& folder) {
  ImagesByStem images;
  for (const Path& image : folder.Images()) {
    if (!HasFolderTitled(image.parent_path(),
                         {"segmentationclass", "segmentationobject", "masks", "trimaps"})) {
      images.emplace(image.stem(), image);
    }
  }
  return images;
}

// Of the images that are named as the file is, and are of no other part, the nearest to it. The
// <filename> inside is often stale.
Path ImageFor(const Path& file, const ImagesByStem& images) {
  const Path home = file.parent_path();
  const auto rank = [&](const Path& image) {
    const Path place = image.parent_path();
    return std::tuple(place == home, place.filename() == home.filename(), CommonStart(home, place),
                      HasFolderTitled(place, {"jpegimages", "images"}));
  };
  const auto fits = [&](const Path& image) {
    const Part part = PartNamedIn(image.parent_path());
    return part == PartNamedIn(home) || part == Part::kUnspecified ||
           PartNamedIn(home) == Part::kUnspecified;
  };
  Path best;
  // The second is for "a.jpg.xml".
  for (const Path& stem : {file.stem(), file.stem().stem()}) {
    const auto [first, last] = images.equal_range(stem);
    for (auto each = first; each != last; ++each) {
      const Path& image = each->second;
      const bool is_named_so = image.stem() == file.stem() || image.filename() == file.stem();
      if (is_named_so && fits(image) && (best.empty() || rank(image) > rank(best))) {
        best = image;
      }
    }
  }
  return best;
}

// Without a list of classes, they are the names that the files use, sorted. `names` has those of
// each image, which its labels index.
void LabelByNames(const std::vector<std::vector<std::string>>& names, FoundBoxes* boxes) {
  std::vector<std::string>& classes = boxes->class_names;
  if (classes.empty()) {
    std::set<std::string> used;
    for (const std::vector<std::string>& own : names) {
      used.insert(own.begin(), own.end());
    }
    classes.assign(used.begin(), used.end());
  }
  CheckEach(names.size(), [&](size_t i) {
    Annotations& annotations = boxes->images[i].annotations;
    for (Annotations::Object& object : annotations.objects) {
      const std::string& name = names[i][object.label];
      const auto found = std::find(classes.begin(), classes.end(), name);
      DOPPIO_REQUIRE(found != classes.end(), "{}: the class \"{}\" is not in {}.{}",
                     annotations.path, name, boxes->class_file, DidYouMean(name, classes));
      object.label = static_cast<int>(found - classes.begin());
    }
  });
}

// Those that lie among the annotated ones.
std::vector<Path> ImagesWithoutXml(const ImagesByStem& images, const FoundBoxes& boxes) {
  std::set<Path> annotated;
  std::set<Path> places;
  for (const FoundImage& image : boxes.images) {
    annotated.insert(image.path);
    places.insert(image.path.parent_path());
  }
  std::vector<Path> others;
  for (const auto& [stem, image] : images) {
    if (places.count(image.parent_path()) > 0 && annotated.count(image) == 0) {
      others.push_back(image);
    }
  }
  return others;
}

}  // namespace

bool HasVoc(const DataFolder& folder) { return folder.given.empty() && !VocFiles(folder).empty(); }

FoundBoxes ReadVoc(const DataFolder& folder) {
  const std::vector<Path> files = VocFiles(folder);
  const ImagesByStem images = ImagesButMasks(folder);
  FoundBoxes boxes = {{}, folder.root, std::vector<FoundImage>(files.size())};
  TakeClassList(folder, &boxes);
  std::vector<std::vector<std::string>> names(files.size());
  CheckEach(files.size(), [&](size_t i) {
    const std::string file = folder.root / files[i];
    const Path image = ImageFor(files[i], images);
    DOPPIO_REQUIRE(!image.empty(), "{}: its image is missing. It should be named \"{}\" too.", file,
                   files[i].stem().string());
    const auto label_of = [&](const std::string& name) {
      DOPPIO_REQUIRE(!name.empty(), "the <object> has no <name>.");
      names[i].push_back(name);
      return static_cast<int>(names[i].size() - 1);
    };
    boxes.images[i] = {image, PartNamedIn(files[i].parent_path() / image.parent_path()),
                       ReadVocAnnotations(file, label_of)};
  });
  LabelByNames(names, &boxes);
  TakeImageLists(folder, &boxes);
  WarnOfUnannotated(folder, ImagesWithoutXml(images, boxes));
  return boxes;
}

}  // namespace caffe::detection
