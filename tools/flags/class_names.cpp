#include "tools/flags/class_names.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include <gflags/gflags.h>
#include <strings.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/nets/model_metadata.hpp"

DEFINE_string(labels, "",
              "A text file with the name of one class on each line, or SSD's label map");

namespace caffe {
namespace {

using NamesByLabel = std::map<int64_t, std::string>;

constexpr char kBlanks[] = " \t\r\n";

NamesByLabel NamesInLines(const std::string& text) {
  NamesByLabel names;
  std::istringstream lines(text.substr(0, text.find_last_not_of(kBlanks) + 1));
  for (std::string line; std::getline(lines, line);) {
    names.emplace(names.size(), line.substr(0, line.find_last_not_of(kBlanks) + 1));
  }
  return names;
}

NamesByLabel NamesInLabelMap(const std::string& text) {
  LabelMap labels;
  ParsePrototxt(text, &labels, FLAGS_labels);
  NamesByLabel names;
  for (const LabelMapItem& item : labels.item()) {
    names[item.label()] = item.has_display_name() ? item.display_name() : item.name();
  }
  return names;
}

void RequireLearntLabel(int64_t label, const std::string& name,
                        const std::vector<std::string>& learnt) {
  const auto is_it = [&](const std::string& other) {
    return strcasecmp(other.c_str(), name.c_str()) == 0;
  };
  if (name.empty() || (static_cast<size_t>(label) < learnt.size() && is_it(learnt[label]))) {
    return;
  }
  const auto found = std::find_if(learnt.begin(), learnt.end(), is_it);
  DOPPIO_REQUIRE(found == learnt.end(),
                 "{} gives \"{}\" the label {}, but the weights have learnt it as {}. Leave out "
                 "--labels to use their names.",
                 FLAGS_labels, name, label, found - learnt.begin());
}

}  // namespace

std::vector<std::string> StoredClassNames() {
  std::error_code ignored;
  // A pipe has been read already.
  NetParameter net = std::filesystem::is_regular_file(FLAGS_model, ignored) ? ReadNet(FLAGS_model)
                                                                            : NetParameter();
  TakeStoredMetadata(&net);
  return {net.class_name().begin(), net.class_name().end()};
}

ClassNames::ClassNames(const std::vector<std::string>& learnt) : learnt_count_(learnt.size()) {
  if (FLAGS_labels.empty()) {
    for (const std::string& name : learnt) {
      names_.emplace(names_.size(), name);
    }
    return;
  }
  const std::string text = ReadText(FLAGS_labels);
  are_numbered_ = text.find('{') != std::string::npos && text.find("label:") != std::string::npos;
  names_ = are_numbered_ ? NamesInLabelMap(text) : NamesInLines(text);
  DOPPIO_REQUIRE(!names_.empty(),
                 "{}: the file is empty, but --labels takes the names of the classes.",
                 FLAGS_labels);
  for (const auto& [label, name] : names_) {
    RequireLearntLabel(label, name, learnt);
  }
}

std::string ClassNames::operator[](int64_t index) const {
  const auto name = names_.find(index);
  const bool named = name != names_.end() && !name->second.empty();
  return named ? name->second : fmt::format("class {}", index);
}

bool ClassNames::AreFor(int64_t classes, bool is_only_output) const {
  const int64_t count = names_.empty() ? 0 : names_.rbegin()->first + 1;
  const bool may_be_fewer = are_numbered_ || (is_only_output && count == learnt_count_);
  return count == classes || (may_be_fewer && count < classes);
}

void ClassNames::RefuseLabelsFor(int64_t classes) const {
  DOPPIO_REQUIRE(FLAGS_labels.empty(),
                 "{} has {}, but the net has {} classes. Give one for each, and count any "
                 "background class.",
                 FLAGS_labels, Counted(names_.rbegin()->first + 1, "name"), classes);
}

}  // namespace caffe
