#include "finetune/task.hpp"

#include <algorithm>
#include <filesystem>

#include "base/check.hpp"
#include "base/text.hpp"

namespace caffe {
namespace {

// By precedence.
std::vector<TaskKind>& TaskKinds() {
  static std::vector<TaskKind> kinds;
  return kinds;
}

}  // namespace

TaskRegistration::TaskRegistration(const TaskKind& kind) {
  std::vector<TaskKind>& kinds = TaskKinds();
  const auto is_later = [&](const TaskKind& other) { return other.precedence > kind.precedence; };
  kinds.insert(std::find_if(kinds.begin(), kinds.end(), is_later), kind);
}

const TaskKind& KindOfTask(const std::string& path, const std::string& name) {
  std::error_code ignored;
  DOPPIO_REQUIRE(std::filesystem::exists(path, ignored), "{}: there is no such file or folder.",
                 path);
  std::vector<std::string> names;
  std::string layouts;
  for (const TaskKind& kind : TaskKinds()) {
    if (name.empty() ? kind.recognizes(path) : kind.name == name) {
      return kind;
    }
    names.push_back(kind.name);
    layouts += fmt::format("\n  To {}: {}.", kind.name, kind.layout);
  }
  DOPPIO_REQUIRE(name.empty(), "there is no task \"{}\". The tasks are {}.", name,
                 fmt::join(names, ", "));
  Fail("{}: it is not laid out as the data of any task.{}", path, layouts);
}

}  // namespace caffe
