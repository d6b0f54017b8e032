#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace caffe {

// The class names in the last --weights file that stores any, or else the `class_name`s of --model.
std::vector<std::string> StoredClassNames();

class ClassNames {
 public:
  // No class has a name.
  ClassNames() = default;
  // Reads the file of --labels: one name per line from class 0, or SSD's LabelMap. A blank line is
  // a class with no name, unless only blank ones follow. Without that flag, uses `learnt`, the
  // names stored with the model. Throws if the file gives one of those a different label.
  explicit ClassNames(const std::vector<std::string>& learnt);

  // "class 7" for one that has no name.
  std::string operator[](int64_t index) const;

  // Whether their file gives each its label, rather than only their order.
  bool are_numbered() const { return are_numbered_; }
  // Whether these names can belong to an output with `classes` classes. A net's only output may
  // have more classes than the model was trained on.
  bool AreFor(int64_t classes, bool is_only_output) const;
  // Call when the names fit no output. Throws if they came from --labels.
  void RefuseLabelsFor(int64_t classes) const;

 private:
  std::map<int64_t, std::string> names_;
  bool are_numbered_ = false;  // By a LabelMap, which may leave classes out.
  int64_t learnt_count_ = 0;
};

}  // namespace caffe
