#include "tools/class_names.hpp"

#include <fmt/format.h>
#include <gflags/gflags.h>

#include "io/file.hpp"
#include "tools/command_line.hpp"

DEFINE_string(labels, "", "A text file with the name of one class on each line");

namespace caffe {

ClassNames::ClassNames() {
  if (!FLAGS_labels.empty()) {
    names_ = SplitList(ReadText(FLAGS_labels), '\n');
  }
}

std::string ClassNames::operator[](int64_t index) const {
  return static_cast<size_t>(index) < names_.size() ? names_[index]
                                                    : fmt::format("class {}", index);
}

}  // namespace caffe
