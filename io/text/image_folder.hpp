// Images that are sorted into folders, one for each class.
#pragma once

#include <string>
#include <vector>

#include "io/text/lists.hpp"

namespace caffe {

// By its extension, in any case. A hidden file never is. Formats that cannot be decoded count too,
// so that reading such a file fails rather than leaves it out.
bool IsNamedLikeAnImage(const std::string& file);

// Of a folder that holds train/ and val/, or the like. Any other folder is all of both.
enum class Split { kTraining, kTest };

struct ImageFolder {
  // The names of the sub-folders, of both splits, sorted by their bytes. One with no images is a
  // class too, so that folders for training and for testing agree on the labels.
  std::vector<std::string> class_names;
  // By class and then by path, which starts from the folder. Each is numbered as if by a list.
  std::vector<ListedImage> images;
  // Files that are outside every class, or are not named like images.
  std::vector<std::string> strays;
};

// A class has all the images below its sub-folder, at any depth. Links are followed, and hidden
// files and folders do not count. Throws if no class has an image.
ImageFolder ReadImageFolder(const std::string& folder, Split split);

}  // namespace caffe
