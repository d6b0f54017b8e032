#include "tools/file_roles.hpp"

#include <array>
#include <filesystem>
#include <optional>

#include "base/check.hpp"
#include "io/file_kind.hpp"
#include "io/prototxt.hpp"

namespace caffe {
namespace {

struct RoleWords {
  const char* content;
  const char* flag;
  const char* advice;
};

// In the order of FileRole.
constexpr std::array<RoleWords, 4> kRoleWords = {{
    {"a net's definition", "--model",
     "Give it to --model, or to train it, name it in a solver's `net`."},
    {"a solver's settings", "--solver", "Give it to `train --solver`."},
    {"trained weights", "--weights", "Give it to --weights."},
    {"a solver's state", "--snapshot", "Give it to `train --snapshot` to resume the run."},
}};

template <typename Message>
bool ParsesAs(const std::string& path) {
  Message message;
  try {
    ReadPrototxt(path, &message);
  } catch (const Error&) {
    return false;
  }
  return message.ByteSizeLong() > 0;
}

std::optional<FileRole> GuessRole(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) {
    return std::nullopt;  // A pipe can be read only once.
  }
  if (KindOfFile(path) == FileKind::kText) {
    if (ParsesAs<NetParameter>(path)) {
      return FileRole::kNet;
    }
    return ParsesAs<SolverParameter>(path) ? std::optional(FileRole::kSolver) : std::nullopt;
  }
  const auto extension = path.extension() == ".h5" ? path.stem().extension() : path.extension();
  if (extension == ".caffemodel" || extension == ".npz" || extension == ".safetensors") {
    return FileRole::kWeights;
  }
  return extension == ".solverstate" ? std::optional(FileRole::kSolverState) : std::nullopt;
}

}  // namespace

void RequireRole(const std::string& path, FileRole wanted) {
  const FileRole role = GuessRole(path).value_or(wanted);
  const RoleWords& found = kRoleWords.at(static_cast<int>(role));
  const RoleWords& needed = kRoleWords.at(static_cast<int>(wanted));
  DOPPIO_REQUIRE(role == wanted, "{} holds {}, but {} takes {}. {}", path, found.content,
                 needed.flag, needed.content, found.advice);
}

}  // namespace caffe
