#pragma once

#include <set>
#include <string>

namespace caffe {

// Hands out each name once.
class UniqueNames {
 public:
  void Reserve(const std::string& name) { taken_.insert(name); }

  // `wish`, or else the first of `wish`_2, `wish`_3... that is free.
  std::string Take(const std::string& wish) {
    std::string name = wish;
    for (int number = 2; !taken_.insert(name).second; ++number) {
      name = wish + "_" + std::to_string(number);
    }
    return name;
  }

 private:
  std::set<std::string> taken_;
};

}  // namespace caffe
