#include "io/arrays/npz.hpp"

#include <algorithm>
#include <array>
#include <list>
#include <memory>
#include <string_view>

#include <zip.h>

#include "base/check.hpp"
#include "base/limits.hpp"
#include "io/arrays/elements.hpp"
#include "io/arrays/npy.hpp"
#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"

namespace caffe {
namespace {

using ZipArchive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

constexpr std::string_view kEntrySuffix = ".npy";
// So that the same arrays make the same file: a day in 2000.
constexpr time_t kEntryTime = 947000000;

// libzip writes no file for an archive with no entries.
std::string EmptyArchive() { return std::string("PK\x05\x06").append(18, '\0'); }

zip_uint64_t ClaimedSize(zip_t* archive, zip_int64_t index) {
  zip_stat_t entry = {};
  zip_stat_index(archive, index, 0, &entry);
  return entry.size;
}

// Entries may overlap, so it is their sum that the file has to account for.
void RequireRoomForEntries(zip_t* archive, size_t file_size) {
  zip_uint64_t total = 0;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    total += std::min(ClaimedSize(archive, i), UINT64_MAX - total);
  }
  RequirePlausibleExpansion(total, file_size);
  RequireMemory(total);
}

// Adds to `bytes` until it has `size` of them, or the entry ends.
void UnpackUpTo(size_t size, zip_file_t* entry, std::string* bytes) {
  std::array<char, 1 << 16> block;
  for (zip_int64_t got = 1; got > 0 && bytes->size() < size;) {
    got = zip_fread(entry, block.data(), std::min(block.size(), size - bytes->size()));
    DOPPIO_REQUIRE(got >= 0, "cannot unpack it: {}.", zip_file_strerror(entry));
    bytes->append(block.data(), got);
  }
}

// Unpacks more than the header only if the archive agrees with it on the size.
std::string ReadEntry(zip_t* archive, zip_int64_t index) {
  constexpr size_t kLongestHeader = 1 << 17;
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(zip_fopen_index(archive, index, 0),
                                                                 zip_fclose);
  DOPPIO_REQUIRE(entry, "cannot unpack it: {}.", zip_strerror(archive));
  std::string bytes;
  UnpackUpTo(kLongestHeader, entry.get(), &bytes);
  if (bytes.size() == kLongestHeader) {
    const size_t size = NpySize(bytes);
    DOPPIO_REQUIRE(size == ClaimedSize(archive, index),
                   "it is cut short or damaged: its header calls for {} bytes, and it has {}.",
                   size, ClaimedSize(archive, index));
    RequireMemory(2 * size);
    bytes.reserve(size + 1);
    UnpackUpTo(size + 1, entry.get(), &bytes);  // The checksum is tested on reaching the end.
  }
  return bytes;
}

// An entry's bytes, which libzip reads only when the archive is closed.
struct PendingEntry {
  std::string header;
  Tensor elements;
};

bool AddEntry(zip_t* archive, const std::string& name, PendingEntry* entry) {
  const std::array<zip_buffer_fragment_t, 2> parts = {{
      {reinterpret_cast<zip_uint8_t*>(entry->header.data()), entry->header.size()},
      {static_cast<zip_uint8_t*>(entry->elements.raw_data()), entry->elements.bytes()},
  }};
  zip_source_t* source = zip_source_buffer_fragment(archive, parts.data(), parts.size(), 0);
  const zip_int64_t index = zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_GUESS);
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_mtime(archive, index, kEntryTime, 0) == 0;
}

void WriteArchive(const std::string& path, const std::map<std::string, Tensor>& arrays) {
  std::list<PendingEntry> entries;
  ZipArchive archive(zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  DOPPIO_REQUIRE(archive, "cannot start the archive.");
  for (const auto& [name, tensor] : arrays) {
    DOPPIO_REQUIRE(name.find('\0') == std::string::npos, "an array cannot be named {:?}.", name);
    const Tensor plain = InNumPyType(tensor);
    entries.push_back({NpyHeader(plain), plain});
    DOPPIO_REQUIRE(AddEntry(archive.get(), name + std::string(kEntrySuffix), &entries.back()),
                   "cannot add \"{}\": {}.", name, zip_strerror(archive.get()));
  }
  DOPPIO_REQUIRE(zip_close(archive.get()) == 0, "cannot write the file: {}.",
                 zip_strerror(archive.get()));
  std::ignore = archive.release();  // Closing freed it.
}

}  // namespace

std::map<std::string, Tensor> ReadNpz(const std::string& path) {
  const ZipArchive archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) {
    const FileKind kind = KindOfFile(path);
    DOPPIO_REQUIRE(kind != FileKind::kZip, "{}: the archive is cut short or damaged.", path);
    FailOnKind(path, kind, "an archive of NumPy arrays (.npz)");
  }
  const size_t file_size = InputFile(path).size();
  At(path, [&] { RequireRoomForEntries(archive.get(), file_size); });
  std::map<std::string, Tensor> arrays;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    const char* entry_name = zip_get_name(archive.get(), i, 0);
    std::string name = entry_name == nullptr ? "" : entry_name;
    const size_t stem = name.size() - std::min(name.size(), kEntrySuffix.size());
    DOPPIO_REQUIRE(name.substr(stem) == kEntrySuffix,
                   "{}: this zip archive holds \"{}\", which is not a NumPy array.", path, name);
    name.resize(stem);
    arrays[name] = At(fmt::format("{}: array \"{}\"", path, name),
                      [&] { return DecodeNpy(ReadEntry(archive.get(), i)); });
  }
  return arrays;
}

void WriteNpz(const std::string& path, const std::map<std::string, Tensor>& arrays,
              IfExists if_exists) {
  AtomicFile file(path, if_exists);
  if (arrays.empty()) {
    file.Append(EmptyArchive());
  } else {
    At(path, [&] { WriteArchive(file.temporary_path(), arrays); });
  }
  file.Commit();
}

}  // namespace caffe
