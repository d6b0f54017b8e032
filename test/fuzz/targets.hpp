// The ways in which a stranger's bytes reach the library. Paths are from the workspace's root.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <google/protobuf/message.h>

namespace caffe {

using Inputs = std::vector<std::string>;

// For a target's lifetime. It is far below what libFuzzer allows, so that a request which nothing
// checked stands out.
constexpr size_t kFuzzMemory = size_t{128} << 20;

struct FuzzTarget {
  std::string name;
  // Gives the input to each reader of the target, and returns how many took it. They may refuse it
  // with Error. Any other exception is a finding, as is a crash or a sanitizer's report.
  int (*run)(const std::string& input);
  Inputs (*seeds)();
  // If inputs are messages of this type, they are mostly changed a field at a time.
  const google::protobuf::Message* schema = nullptr;
  // Text without a schema is mostly changed a word or a line at a time.
  bool is_text = false;
};

const std::vector<FuzzTarget>& FuzzTargets();

// For the files that define the targets.

std::vector<FuzzTarget> ReaderTargets();
std::vector<FuzzTarget> NetTargets();
FuzzTarget ModelTarget();
FuzzTarget DataSetTarget();

// Runs them all, and counts those that throw no Error.
int CountAccepting(const std::vector<std::function<void()>>& readers);
// It lasts as long as the process.
const std::string& OwnFuzzFolder();
// Writes a file in that folder, and returns its path.
std::string FuzzFile(const std::string& name, const std::string& bytes);
// The contents of the files under `folder` whose names end in `suffix`, in order of their paths.
Inputs FilesUnder(const std::string& folder, const std::string& suffix = "");
Inputs Joined(const std::vector<Inputs>& lists);

}  // namespace caffe
