// Files such as train.txt and val.txt, which split a data set by naming its images.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "finetune/layouts/parts.hpp"

namespace caffe {

struct PartList {
  Path file;
  Part part;
};

// The files whose name is just that of a split. Similar names do not count: train_12.txt holds the
// boxes of an image, and Pascal VOC's train_val.txt is for the class "train".
std::vector<PartList> PartListsAmong(const std::vector<Path>& files);

// The split of each of the `images` that a list names. Validation and test take precedence over
// training, as trainval.txt repeats val.txt. A line is a path, with or without its extension, and
// may come from another machine. It matches the image whose path shares the longest ending with it;
// ties go to the one nearest to the list, and then to one that is `labelled`. Throws on a line that
// matches two images, or that matches none and is not in a test list.
std::map<Path, Part> ReadPartLists(const std::vector<PartList>& lists,
                                   const std::vector<Path>& images,
                                   const std::set<Path>& labelled = {});

// The split of an image that no list names: left out, if any image is listed for training.
Part PartOfUnlisted(const std::map<Path, Part>& listed);

}  // namespace caffe
