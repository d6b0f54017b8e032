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

// Those of the files that are named for a part, and nothing more: train_12.txt has the boxes of an
// image, and Pascal VOC's train_val.txt is about trains.
std::vector<PartList> PartListsAmong(const std::vector<Path>& files);

// The part of each of the `images` that a list names. Validation and testing go before training, as
// trainval.txt repeats val.txt. A line is a path, with or without its extension, that may start on
// another machine. It names the image whose path ends most like it; of several, the one nearest to
// the list, and then one that is `labelled`. Throws on a line that fits two images, or that fits
// none and is not for testing.
std::map<Path, Part> ReadPartLists(const std::vector<PartList>& lists,
                                   const std::vector<Path>& images,
                                   const std::set<Path>& labelled = {});

// Of an image that no list names: it is left out if any image is listed for training.
Part PartOfUnlisted(const std::map<Path, Part>& listed);

}  // namespace caffe
