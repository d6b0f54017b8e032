#include "io/databases/leveldb_logs.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include <google/protobuf/io/coded_stream.h>

#include "base/check.hpp"
#include "base/function_ref.hpp"
#include "io/file.hpp"

namespace caffe::db {
namespace {

// Both kinds of file are blocks of fragments. A fragment starts with a checksum, which LevelDB
// tests, its length and its kind. The end of a block is padded if no header fits there.
constexpr size_t kLogBlock = 32768;
enum { kFragmentLength = 4, kFragmentKind = 6, kFragmentHeader = 7 };
enum { kWholeRecord = 1, kFirstFragment = 2, kLastFragment = 4 };
// The first fields of a manifest's record, each of which may be absent.
enum { kComparatorTag = 1, kLogNumberTag = 2 };

// Calls `visit` with the first fragment of each record.
void ReadLog(const std::filesystem::path& path, FunctionRef<void(std::string_view)> visit) {
  const std::string bytes = ReadFile(path);
  const auto byte = [&](size_t at) -> size_t { return static_cast<uint8_t>(bytes[at]); };
  const auto require = [&](bool intact) {
    DOPPIO_REQUIRE(intact, "{}: the file is cut short or damaged. Copy or make the database again.",
                   path.string());
  };
  size_t kind = kWholeRecord;
  for (size_t at = 0; at < bytes.size();) {
    require(bytes.size() - at >= kFragmentHeader);
    const size_t length = byte(at + kFragmentLength) | byte(at + kFragmentLength + 1) << 8;
    kind = byte(at + kFragmentKind);
    at += kFragmentHeader;
    require(kind != 0 && length <= bytes.size() - at);
    if (kind == kWholeRecord || kind == kFirstFragment) {
      visit(std::string_view(bytes).substr(at, length));
    }
    at += length;
    const size_t room = kLogBlock - at % kLogBlock;
    at += room < kFragmentHeader ? room : 0;
  }
  require(kind == kWholeRecord || kind == kLastFragment);
}

// The number of the oldest log whose records are in no table, or 0.
uint64_t FirstLiveLog(const std::filesystem::path& manifest) {
  uint64_t number = 0;
  ReadLog(manifest, [&](std::string_view record) {
    google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(record.data()),
                                              static_cast<int>(record.size()));
    if (int length = 0; in.ExpectTag(kComparatorTag) && in.ReadVarintSizeAsInt(&length)) {
      in.Skip(length);
    }
    if (in.ExpectTag(kLogNumberTag)) {
      in.ReadVarint64(&number);
    }
  });
  return number;
}

}  // namespace

void RequireWholeLogs(const std::string& folder) {
  namespace fs = std::filesystem;
  const std::string current = ReadFile(fs::path(folder) / "CURRENT");
  const uint64_t first = FirstLiveLog(fs::path(folder) / current.substr(0, current.find('\n')));
  const std::string name = fmt::format("{:06}.log", first);
  std::error_code ignored;
  DOPPIO_REQUIRE(
      first == 0 || fs::exists(fs::path(folder) / name, ignored),
      "{}: its manifest is cut short, or {} is missing, which may hold its last records. "
      "Copy or make the database again.",
      folder, name);
  for (const fs::path& file : fs::directory_iterator(folder, ignored)) {
    if (file.extension() == ".log" &&
        std::strtoull(file.stem().c_str(), nullptr, 10) >= std::max<uint64_t>(first, 1)) {
      ReadLog(file, [](std::string_view /*record*/) {});
    }
  }
}

}  // namespace caffe::db
