#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace caffe {

// The names in the file of --labels, one a line from class 0.
class ClassNames {
 public:
  ClassNames();

  // "class 7" for one that has no name.
  std::string operator[](int64_t index) const;
  size_t size() const { return names_.size(); }

 private:
  std::vector<std::string> names_;
};

}  // namespace caffe
