// Images that are sorted into folders, one for each class.
#pragma once

#include <string>
#include <vector>

#include "io/text/lists.hpp"

namespace caffe {

// Whether the extension is an image's, ignoring case. False for hidden files. True also for formats
// that cannot be decoded, so that such a file causes an error instead of being skipped silently.
bool IsNamedLikeAnImage(const std::string& file);

// Selects train/ or val/ (or similar) if the folder has them. Otherwise both mean the whole folder.
enum class Split { kTraining, kTest };

struct ImageFolder {
  // The names of the sub-folders, of both splits, sorted by their bytes. One with no images is a
  // class too, so that folders for training and for testing agree on the labels.
  std::vector<std::string> class_names;
  // Sorted by class, then by path relative to the folder. Each has a line number as if in a list.
  std::vector<ListedImage> images;
  // Files that are outside every class, or are not named like images.
  std::vector<std::string> strays;
};

// A class has all the images below its sub-folder, at any depth. Links are followed, and hidden
// files and folders do not count. Throws if no class has an image.
ImageFolder ReadImageFolder(const std::string& folder, Split split);

}  // namespace caffe
