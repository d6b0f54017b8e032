#include "tools/class_names.hpp"

#include <fmt/format.h>
#include <gflags/gflags.h>
#include <glog/logging.h>

#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "tools/command_line.hpp"

DEFINE_string(labels, "",
              "A text file with the name of one class on each line, or SSD's label map");

namespace caffe {

ClassNames::ClassNames() {
  const std::string text = FLAGS_labels.empty() ? "" : ReadText(FLAGS_labels);
  if (text.find('{') == std::string::npos || text.find("label:") == std::string::npos) {
    for (const std::string& line : SplitList(text, '\n')) {
      names_.emplace(names_.size(), line);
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
  return name != names_.end() ? name->second : fmt::format("class {}", index);
}

void ClassNames::WarnUnlessThereAre(int64_t classes) const {
  if (!names_.empty() && static_cast<int64_t>(size()) != classes) {
    LOG_FIRST_N(WARNING, 1) << "--labels has " << size() << " names for " << classes << " classes";
  }
}

}  // namespace caffe
