#include <filesystem>
#include <vector>

#include "base/check.hpp"
#include "base/text.hpp"
#include "tools/command.hpp"
#include "tools/program.hpp"
#include "tools/terminal/results.hpp"

namespace caffe {
namespace {

// Caffe's build makes each program with and without ".bin".
std::vector<std::filesystem::path> CaffePrograms(const std::filesystem::path& build) {
  std::vector<std::filesystem::path> paths = {build / "tools/caffe", build / "tools/caffe.bin"};
  for (const auto& [name, command] : Commands()) {
    if (!command.caffe_folder.empty()) {
      paths.push_back(build / command.caffe_folder / name);
      paths.push_back(build / command.caffe_folder / (name + ".bin"));
    }
  }
  return paths;
}

void ReplaceLink(const std::filesystem::path& link, const std::filesystem::path& target) {
  try {
    std::filesystem::create_directories(link.parent_path());
    std::filesystem::remove(link);
    std::filesystem::create_symlink(target, link);
  } catch (const std::filesystem::filesystem_error& error) {
    Fail("{}: the link cannot be made: {}.", link.string(), error.code().message());
  }
}

void RunLinkBuild(const Operands& operands) {
  const std::string build = operands.empty() ? "build" : operands[0];
  const std::filesystem::path program = std::filesystem::canonical(ProgramFile());
  const std::vector<std::filesystem::path> links = CaffePrograms(build);
  for (const std::filesystem::path& link : links) {
    DOPPIO_REQUIRE(is_symlink(link) || !exists(link),
                   "{} exists, and is not a link. Move it away, or name another folder.",
                   link.string());
  }
  for (const std::filesystem::path& link : links) {
    ReplaceLink(link, program);
  }
  PrintLine("Made {} in {} to {}", Counted(links.size(), "link"), build, program.string());
}

const CommandRegistration kLinkBuildCommand({
    "link_build",
    "Make Caffe's build/ folder of links, for old scripts",
    "[FOLDER]",
    {},
    "~/project/build",
    RunLinkBuild,
});

}  // namespace
}  // namespace caffe
