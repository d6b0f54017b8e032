// Image checks and data set splitting that all tasks share.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "base/function_ref.hpp"

namespace caffe {

// Calls check(i) for each i below `count`, on all cores. If any calls throw, this throws with the
// first few messages and a count of the others, so that all bad files are reported at once.
void CheckEach(size_t count, FunctionRef<void(size_t)> check);

struct ImageSize {
  int height;
  int width;
};

// Decodes each image, and returns its size after EXIF rotation. Throws as CheckEach does.
std::vector<ImageSize> CheckedSizes(const std::vector<std::string>& paths);

// See TaskData::typical_side.
int TypicalSide(std::vector<ImageSize> sizes);

// Chooses the validation images for data with no validation set: a fifth of each group, or less for
// a large set. The choice depends only on the names, which should be relative to the data's folder.
// A group of two or more has an image in each split. Throws if there are too few to hold any out.
std::vector<bool> HoldOut(const std::vector<std::string>& names, const std::vector<int>& groups);

// The same, for images that have any number of classes. They are grouped by their rarest class, so
// that each class is trained on.
std::vector<bool> HoldOutByRarestClass(const std::vector<std::string>& names,
                                       const std::vector<std::set<int>>& classes);

// The net's input size: at most `usual_size`, and for small images twice their typical side.
int SizeForImages(int typical_side, int usual_size);

// The number of epochs in which a net sees `images` images in total, clamped to [fewest, most].
double EpochsToSee(double images, double training_images, double fewest, double most);

// A path in the form that a list file needs. Throws if a list cannot represent it.
std::string AsListed(const std::string& path);
// The absolute paths that AsListed wrote into a list's text.
std::vector<std::string> ListedPaths(const std::string& text);

}  // namespace caffe
