#include "tools/class_names.hpp"

#include <sstream>

#include <fmt/format.h>
#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"

DEFINE_string(labels, "",
              "A text file with the name of one class on each line, or SSD's label map");

namespace caffe {

ClassNames::ClassNames() {
  constexpr char kBlanks[] = " \t\r\n";
  const std::string text = FLAGS_labels.empty() ? "" : ReadText(FLAGS_labels);
  DOPPIO_REQUIRE(FLAGS_labels.empty() || text.find_first_not_of(kBlanks) != std::string::npos,
                 "{}: the file is empty, but --labels takes the names of the classes.",
                 FLAGS_labels);
  if (text.find('{') == std::string::npos || text.find("label:") == std::string::npos) {
    std::istringstream lines(text.substr(0, text.find_last_not_of(kBlanks) + 1));
    for (std::string line; std::getline(lines, line);) {
      names_.emplace(names_.size(), line.substr(0, line.find_last_not_of(kBlanks) + 1));
    }
    return;
  }
  LabelMap labels;
  ParsePrototxt(text, &labels, FLAGS_labels);
  for (const LabelMapItem& item : labels.item()) {
    names_[item.label()] = item.has_display_name() ? item.display_name() : item.name();
  }
}

std::string ClassNames::operator[](int64_t index) const {
  const auto name = names_.find(index);
  const bool named = name != names_.end() && !name->second.empty();
  return named ? name->second : fmt::format("class {}", index);
}

void ClassNames::WarnUnlessThereAre(int64_t classes) const {
  if (!names_.empty() && static_cast<int64_t>(size()) != classes) {
    LOG_FIRST_N(WARNING, 1) << "--labels has " << size() << " names for " << classes << " classes";
  }
}

}  // namespace caffe
