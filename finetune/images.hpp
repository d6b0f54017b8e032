// What every task does with its images before training starts.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "base/function_ref.hpp"

namespace caffe {

// Calls check(i) for each i below `count`, on all cores. If any throw, so does this, with the first
// few messages and a count of the others. So people learn of all their bad files at once.
void CheckEach(size_t count, FunctionRef<void(size_t)> check);

struct ImageSize {
  int height;
  int width;
};

// Decodes each image, and gives its upright size. Throws as CheckEach does.
std::vector<ImageSize> CheckedSizes(const std::vector<std::string>& paths);

// For TaskData.
int TypicalSide(std::vector<ImageSize> sizes);

// Which images to validate on, where the data has no such set: a fifth of each group, or fewer of
// a large set. It depends only on their names, which should start from the data's folder. A group
// of two or more has an image on each side. Throws if there are too few to hold any out.
std::vector<bool> HoldOut(const std::vector<std::string>& names, const std::vector<int>& groups);

// The same, for images that have any number of classes. They are grouped by their rarest class, so
// that each class is trained on.
std::vector<bool> HoldOutByRarestClass(const std::vector<std::string>& names,
                                       const std::vector<std::set<int>>& classes);

// The side for a net's input: no larger than `usual_size`, and for small images twice their own.
int SizeForImages(int typical_side, int usual_size);

// The epochs in which a net sees `images` in all, but from `fewest` to `most`.
double EpochsToSee(double images, double training_images, double fewest, double most);

// A path as a word of a list file. Throws if no list can hold it.
std::string AsListed(const std::string& path);
// The whole paths in a list's text that were written so.
std::vector<std::string> ListedPaths(const std::string& text);

}  // namespace caffe
