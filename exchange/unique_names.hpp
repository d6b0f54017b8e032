#pragma once

#include <string>
#include <unordered_map>

namespace caffe {

// Generates unique names.
class UniqueNames {
 public:
  void Reserve(const std::string& name) { last_numbers_.emplace(name, 1); }

  // `wish`, or else the first of `wish`_2, `wish`_3... that is free.
  std::string Take(const std::string& wish) {
    std::string name = wish;
    while (!last_numbers_.emplace(name, 1).second) {
      name = wish + "_" + std::to_string(++last_numbers_[wish]);
    }
    return name;
  }

 private:
  std::unordered_map<std::string, int> last_numbers_;  // By the names that are taken.
};

}  // namespace caffe
