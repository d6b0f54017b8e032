#include "io/partial_files.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <random>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

namespace caffe {
namespace {

// The start of a partial file's name. Processes that share it see each other's ids.
std::string PartialPrefix() {
  char host[256] = {};
  gethostname(host, sizeof(host) - 1);
  std::error_code ignored;
  const std::string id_space = std::filesystem::read_symlink("/proc/self/ns/pid", ignored);
  return fmt::format(".doppio-{:x}-", std::hash<std::string>()(host + id_space));
}

// A database is written through the files in its folder, so those count too.
bool IsIdleForADay(const std::filesystem::directory_entry& entry) {
  std::error_code failure;
  const auto written = entry.last_write_time(failure);
  if (failure || written > decltype(written)::clock::now() - std::chrono::hours(24)) {
    return false;
  }
  const std::filesystem::directory_iterator inside(entry, failure);
  return std::all_of(begin(inside), end(inside), IsIdleForADay);
}

bool IsAbandoned(const std::filesystem::directory_entry& entry) {
  const std::string name = entry.path().filename();
  if (name.rfind(".doppio-", 0) != 0 || entry.path().extension() != ".partial") {
    return false;
  }
  if (const std::string ours = PartialPrefix(); name.rfind(ours, 0) == 0) {
    const auto writer = static_cast<pid_t>(std::strtol(name.c_str() + ours.size(), nullptr, 10));
    if (kill(writer, 0) != 0 && errno == ESRCH) {
      return true;
    }
  }
  return IsIdleForADay(entry);
}

}  // namespace

std::string PartialPathIn(const std::string& folder) {
  thread_local std::string last_folder;
  if (folder != last_folder) {
    RemoveAbandonedFiles(folder);
    last_folder = folder;
  }
  std::random_device entropy;
  return std::filesystem::path(folder) /
         fmt::format("{}{}-{:08x}{:08x}.partial", PartialPrefix(), getpid(), entropy(), entropy());
}

void RemoveAbandonedFiles(const std::string& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (IsAbandoned(entry)) {
      std::filesystem::remove_all(entry, ignored);
    }
  }
}

std::error_code LinkOrCopy(const std::string& file, const std::string& copy) {
  std::error_code failure;
  std::filesystem::create_hard_link(file, copy, failure);
  if (failure && failure != std::errc::file_exists) {
    std::filesystem::copy_file(file, copy, failure);
  }
  return failure;
}

}  // namespace caffe
