#include "tools/class_names.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <vector>

#include <fmt/format.h>
#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/net_weight_files.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "tools/net_flags.hpp"

DEFINE_string(labels, "",
              "A text file with the name of one class on each line, or SSD's label map");

namespace caffe {
namespace {

std::map<int64_t, std::string> ReadNames(const std::string& path) {
  constexpr char kBlanks[] = " \t\r\n";
  const std::string text = ReadText(path);
  DOPPIO_REQUIRE(text.find_first_not_of(kBlanks) != std::string::npos,
                 "{}: the file is empty, but --labels takes the names of the classes.", path);
  std::map<int64_t, std::string> names;
  if (text.find('{') == std::string::npos || text.find("label:") == std::string::npos) {
    std::istringstream lines(text.substr(0, text.find_last_not_of(kBlanks) + 1));
    for (std::string line; std::getline(lines, line);) {
      names.emplace(names.size(), line.substr(0, line.find_last_not_of(kBlanks) + 1));
    }
    return names;
  }
  LabelMap labels;
  ParsePrototxt(text, &labels, path);
  for (const LabelMapItem& item : labels.item()) {
    names[item.label()] = item.has_display_name() ? item.display_name() : item.name();
  }
  return names;
}

}  // namespace

std::vector<std::string> StoredClassNames() {
  std::vector<std::string> names;
  for (const std::string& file : SplitWeightFiles(FLAGS_weights)) {
    if (std::vector<std::string> stored = ReadClassNames(file); !stored.empty()) {
      names = std::move(stored);
    }
  }
  // A pipe has been read already.
  if (std::error_code ignored;
      names.empty() && std::filesystem::is_regular_file(FLAGS_model, ignored)) {
    const NetParameter net = ReadNet(FLAGS_model);
    names.assign(net.class_name().begin(), net.class_name().end());
  }
  return names;
}

ClassNames::ClassNames() {
  if (FLAGS_labels.empty()) {
    for (const std::string& name : StoredClassNames()) {
      names_.emplace(names_.size(), name);
    }
    return;
  }
  names_ = ReadNames(FLAGS_labels);
  WarnOfOtherOrder(StoredClassNames());
}

std::string ClassNames::operator[](int64_t index) const {
  const auto name = names_.find(index);
  const bool named = name != names_.end() && !name->second.empty();
  return named ? name->second : fmt::format("class {}", index);
}

void ClassNames::WarnUnlessThereAre(int64_t classes) const {
  if (!names_.empty() && static_cast<int64_t>(size()) != classes) {
    LOG_FIRST_N(WARNING, 1) << (FLAGS_labels.empty() ? "The net" : "--labels") << " has " << size()
                            << " names for " << classes << " classes";
  }
}

void ClassNames::WarnOfOtherOrder(const std::vector<std::string>& stored) const {
  for (const auto& [label, name] : names_) {
    if (static_cast<size_t>(label) < stored.size() && stored[label] == name) {
      continue;
    }
    if (const auto learnt = std::find(stored.begin(), stored.end(), name); learnt != stored.end()) {
      LOG_FIRST_N(WARNING, 1) << FLAGS_labels << " gives \"" << ForTerminal(name) << "\" the label "
                              << label << ", but the weights have learnt it as "
                              << learnt - stored.begin()
                              << ". Leave out --labels to use their names.";
      return;
    }
  }
}

}  // namespace caffe
