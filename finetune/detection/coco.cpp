#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "finetune/detection/formats.hpp"
#include "finetune/layouts/best_path.hpp"
#include "io/text/instances.hpp"
#include "io/text/lines.hpp"

namespace caffe::detection {
namespace {

bool Mentions(const std::string& text, const char* word) {
  return text.find(word) != std::string::npos;
}

// A name counts too, so that a file that is cut short gets a message of its own.
bool LooksLikeCoco(const Path& file) {
  const std::string text = AnyTextIn(file);
  const bool has_boxes = Mentions(text, "\"annotations\"") && Mentions(text, "\"bbox\"");
  return Mentions(text, "\"images\"") &&
         (has_boxes || Mentions(file.stem(), "instances") || Mentions(file.stem(), ".coco"));
}

// Of a JSON file. Its own name may say, or its folder's.
Part PartOfFile(const Path& file) { return PartNamedIn(Path(file).replace_extension()); }

// A file that is given for training brings along those for validation that are beside it.
std::vector<Path> CocoFiles(const DataFolder& folder) {
  std::vector<Path> files = folder.FilesEndingIn(".json");
  const auto keep_if = [&](const auto& is_kept) {
    files.erase(std::stable_partition(files.begin(), files.end(), is_kept), files.end());
  };
  // COCO itself has keypoints, captions and more beside its instances.
  const auto is_instances = [](const Path& file) { return Mentions(file.stem(), "instances"); };
  const Path& given = folder.given;
  if (given.empty() ? std::any_of(files.begin(), files.end(), is_instances) : is_instances(given)) {
    keep_if(is_instances);
  }
  keep_if([&](const Path& file) {
    const bool is_partner = file.parent_path() == given.parent_path() &&
                            PartOfFile(given) == Part::kTraining &&
                            PartOfFile(file) == Part::kValidation;
    return file == given || ((given.empty() || is_partner) && LooksLikeCoco(folder.root / file));
  });
  return files;
}

// How many of the images each folder has, by their whole `file_name`s.
std::map<Path, int> FoldersWith(const std::vector<AnnotatedImage>& images,
                                const DataFolder& folder) {
  std::multimap<std::string, std::string> by_name;
  for (const Path& image : folder.Images()) {
    by_name.emplace(image.filename(), "/" + image.string());
  }
  std::map<Path, int> counts;
  for (const AnnotatedImage& image : images) {
    const std::string end = "/" + image.path;
    const auto [first, last] = by_name.equal_range(Path(image.path).filename());
    for (auto each = first; each != last; ++each) {
      const std::string& path = each->second;
      if (path.size() >= end.size() && path.substr(path.size() - end.size()) == end) {
        ++counts[Path(path.substr(0, path.size() - end.size())).relative_path()];
      }
    }
  }
  return counts;
}

// Makes each path start from the root. One folder serves all the images of a file, so that a
// missing one is never replaced by its namesake from another part.
void FindImages(const DataFolder& folder, const Path& file, std::vector<AnnotatedImage>* images) {
  for (AnnotatedImage& image : *images) {
    std::replace(image.path.begin(), image.path.end(), '\\', '/');
    image.path = Path(image.path).lexically_normal();
  }
  const Path beside = file.parent_path();
  std::map<Path, int> counts = FoldersWith(*images, folder);
  const auto is_there = [&](const AnnotatedImage& image) {
    std::error_code ignored;
    return exists(folder.root / beside / image.path, ignored);
  };
  // Tools often store the paths that the images had on another machine.
  if (counts.empty() && std::none_of(images->begin(), images->end(), is_there)) {
    for (AnnotatedImage& image : *images) {
      image.path = Path(image.path).filename();
    }
    counts = FoldersWith(*images, folder);
  }
  std::vector<Path> places;
  places.reserve(counts.size());
  for (const auto& [place, count] : counts) {
    places.push_back(place);
  }
  const auto rank = [&](const Path& place) {
    const bool has_part = PartOfFile(file) != Part::kUnspecified;
    return std::tuple(has_part && PartNamedIn(place) == PartOfFile(file), counts.at(place),
                      place == beside, HasFolderTitled(place, {"images", "jpegimages"}),
                      CommonStart(place, beside));
  };
  const Path best = places.empty() ? beside : At((folder.root / file).string(), [&] {
    return BestPath(places, rank, "the folder of its images",
                    "Rename the right one to images/, or put it in each file_name.");
  });
  for (AnnotatedImage& image : *images) {
    image.path = best / image.path;
  }
}

// Adds the name if it is new. Files may number their categories differently.
int LabelAmong(const std::string& name, std::vector<std::string>* names) {
  const auto label = std::find(names->begin(), names->end(), name) - names->begin();
  if (label == static_cast<ptrdiff_t>(names->size())) {
    names->push_back(name);
  }
  return static_cast<int>(label);
}

}  // namespace

bool HasCoco(const DataFolder& folder) { return !CocoFiles(folder).empty(); }

FoundBoxes ReadCoco(const DataFolder& folder) {
  std::vector<Path> files = CocoFiles(folder);
  std::stable_sort(files.begin(), files.end(),
                   [](const Path& a, const Path& b) { return PartOfFile(a) < PartOfFile(b); });
  // A file with no part in its name, beside those for training and validation, has both again.
  const auto has_part = [&](Part part) {
    return std::any_of(files.begin(), files.end(),
                       [&](const Path& file) { return PartOfFile(file) == part; });
  };
  FoundBoxes boxes;
  for (const Path& file : files) {
    const Part part = PartOfFile(file);
    const bool is_spare = part == Part::kTest && has_part(Part::kValidation);
    if (is_spare || (part == Part::kUnspecified && has_part(Part::kTraining))) {
      continue;
    }
    Instances instances = ReadInstances(folder.root / file);
    FindImages(folder, file, &instances.images);
    std::vector<int> labels;
    for (const std::string& name : instances.class_names) {
      labels.push_back(LabelAmong(name, &boxes.class_names));
    }
    for (AnnotatedImage& image : instances.images) {
      for (Annotations::Object& object : image.annotations.objects) {
        object.label = labels[object.label];
      }
      const Part own =
          part != Part::kUnspecified ? part : PartNamedIn(Path(image.path).parent_path());
      boxes.images.push_back({image.path, own, std::move(image.annotations)});
    }
    if (boxes.class_file.empty()) {
      boxes.class_file = folder.root / file;
    }
  }
  return boxes;
}

}  // namespace caffe::detection
