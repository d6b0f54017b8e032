#include "base/limits.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string_view>

#include <sys/sysinfo.h>

#include "base/check.hpp"
#include "base/text.hpp"

namespace caffe {
namespace {

// The least number in the file `name` of a control group and of those above it. In a container,
// the group's own folder is often mounted as the top one.
size_t LeastUpTheGroups(const std::string& mount, std::filesystem::path group, const char* name) {
  size_t least = SIZE_MAX;
  for (bool at_top = false; !at_top; group = group.parent_path()) {
    at_top = !group.has_relative_path();
    if (size_t bytes = 0; std::ifstream(mount + (group / name).string()) >> bytes) {
      least = std::min(least, bytes);
    }
  }
  return least;
}

size_t SystemMemory() {
  struct sysinfo info = {};
  if (sysinfo(&info) != 0) {
    return ContainerMemory();
  }
  return std::min<size_t>(info.totalram * info.mem_unit, ContainerMemory()) +
         info.totalswap * info.mem_unit;
}

size_t RequestedMemory() {
  const char* const setting = std::getenv("DOPPIO_MEMORY_LIMIT");
  if (setting == nullptr || *setting == '\0') {
    return SIZE_MAX;
  }
  char* unit = nullptr;
  const double number = std::strtod(setting, &unit);
  const size_t power =
      *unit == '\0' ? 0 : std::string_view("BKMGT").find(static_cast<char>(std::toupper(*unit)));
  DOPPIO_REQUIRE(number > 0 && power != std::string_view::npos,
                 "DOPPIO_MEMORY_LIMIT is \"{}\", but must be a size such as 512M or 8G.", setting);
  return static_cast<size_t>(std::min(number * std::pow(1024, power), 0x1p63));
}

std::atomic<size_t>& CurrentMemoryLimit() {
  static std::atomic<size_t> limit = std::min(SystemMemory(), RequestedMemory());
  return limit;
}

}  // namespace

size_t MemoryLimit() { return CurrentMemoryLimit(); }

void SetMemoryLimit(size_t bytes) { CurrentMemoryLimit() = bytes; }

size_t ContainerMemory(const std::string& root) {
  const std::string mount = root + "/sys/fs/cgroup";
  size_t least = SIZE_MAX;
  // A line is ID:CONTROLLER:GROUP. The second version of the interface names no controller.
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controller, group; std::getline(groups, id, ':') &&
                                          std::getline(groups, controller, ':') &&
                                          std::getline(groups, group);) {
    if (controller.empty()) {
      least = std::min(least, LeastUpTheGroups(mount, group, "memory.max"));
    } else if (controller == "memory") {
      least = std::min(least, LeastUpTheGroups(mount + "/memory", group, "memory.limit_in_bytes"));
    }
  }
  return least;
}

void RequirePlausibleExpansion(uint64_t unpacked, uint64_t packed) {
  // What was never written, or is all one value, may take no room at all.
  constexpr uint64_t kAlwaysPlausible = uint64_t{64} << 20;
  DOPPIO_REQUIRE(unpacked <= kAlwaysPlausible || unpacked / kMostExpansion <= packed,
                 "it claims {} in a file of {}, so it is cut short or damaged. If it really packs "
                 "over {} to 1, store it unpacked.",
                 ByteSize(unpacked), ByteSize(packed), kMostExpansion);
}

}  // namespace caffe
