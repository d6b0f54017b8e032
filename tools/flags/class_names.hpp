#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace caffe {

// Those of the last file of --weights that keeps any, or else the `class_name`s of --model.
std::vector<std::string> StoredClassNames();

class ClassNames {
 public:
  // No class has a name.
  ClassNames() = default;
  // The names in the file of --labels: one a line from class 0, or SSD's LabelMap. A blank line is
  // a class with no name, unless only blank ones follow. Without that flag, those that a model has
  // `learnt`. Throws if the file gives one of those another label.
  explicit ClassNames(const std::vector<std::string>& learnt);

  // "class 7" for one that has no name.
  std::string operator[](int64_t index) const;

  // Whether their file gives each its label, rather than only their order.
  bool are_numbered() const { return are_numbered_; }
  // Whether they name the classes of an output that has so many. A net's only output may have more
  // than the model has learnt.
  bool AreFor(int64_t classes, bool is_only_output) const;
  // For when they are for no output: throws if they are those of --labels.
  void RefuseLabelsFor(int64_t classes) const;

 private:
  std::map<int64_t, std::string> names_;
  bool are_numbered_ = false;  // By a LabelMap, which may leave classes out.
  int64_t learnt_count_ = 0;
};

}  // namespace caffe
