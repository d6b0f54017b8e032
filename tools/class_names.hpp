#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace caffe {

// Those of the last file of --weights that keeps any, or else the `class_name`s of --model.
std::vector<std::string> StoredClassNames();

// The names in the file of --labels: one a line from class 0, or SSD's LabelMap. A blank line
// is a class with no name, unless only blank ones follow. Without that flag, the stored ones.
class ClassNames {
 public:
  ClassNames();

  // "class 7" for one that has no name.
  std::string operator[](int64_t index) const;
  size_t size() const { return names_.size(); }
  // Warns, once, if there are names, but another number of them.
  void WarnUnlessThereAre(int64_t classes) const;
  // Warns, once, if one of the names that weights have `stored` has another label here.
  void WarnOfOtherOrder(const std::vector<std::string>& stored) const;

 private:
  std::map<int64_t, std::string> names_;
};

}  // namespace caffe
