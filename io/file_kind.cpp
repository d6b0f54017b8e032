#include "io/file_kind.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include <strings.h>

#include "base/check.hpp"
#include "io/file.hpp"

namespace caffe {
namespace {

constexpr size_t kTellingBytes = 4096;

struct KnownKind {
  FileKind kind;
  std::string_view signature;
  const char* name;
  const char* advice;
};

constexpr std::array<KnownKind, 9> kKnownKinds = {{
    {FileKind::kEmpty, "", "an empty file", ""},
    {FileKind::kLfsPointer, "version https://git-lfs", "a Git LFS pointer",
     " Run `git lfs pull` to fetch the real file."},
    {FileKind::kHtml, "", "an HTML page", " Download the raw file, not the page that shows it."},
    {FileKind::kText, "", "a text file", ""},
    {FileKind::kHdf5, "\x89HDF\r\n", "an HDF5 file", ""},
    {FileKind::kZip, "PK\x03\x04", "a zip archive", ""},
    {FileKind::kGzip, "\x1F\x8B", "a gzip archive", " Unpack it first."},
    {FileKind::kNpy, "\x93NUMPY", "a NumPy array", ""},
    {FileKind::kBinary, "", "a binary file", ""},
}};

bool IsHtml(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  const auto starts_with = [&](std::string_view tag) {
    return text.size() >= tag.size() && strncasecmp(text.data(), tag.data(), tag.size()) == 0;
  };
  return starts_with("<!doctype html") || starts_with("<html");
}

bool IsControlCode(unsigned char letter) { return letter < ' ' && std::isspace(letter) == 0; }

}  // namespace

FileKind KindOf(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, kTellingBytes);
  if (head.empty()) {
    return FileKind::kEmpty;
  }
  for (const KnownKind& known : kKnownKinds) {
    if (!known.signature.empty() && head.substr(0, known.signature.size()) == known.signature) {
      return known.kind;
    }
  }
  if (std::any_of(head.begin(), head.end(), IsControlCode)) {
    return FileKind::kBinary;
  }
  return IsHtml(head) ? FileKind::kHtml : FileKind::kText;
}

std::string ExtensionOf(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  std::transform(extension.begin(), extension.end(), extension.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  return extension;
}

FileKind KindOfFile(const std::string& path) { return KindOf(ReadFile(path, kTellingBytes)); }

void FailOnKind(const std::string& path, FileKind kind, std::string_view wanted) {
  const KnownKind& known = *std::find_if(kKnownKinds.begin(), kKnownKinds.end(),
                                         [&](const KnownKind& row) { return row.kind == kind; });
  Fail("{}: this is {}, not {}.{}", path, known.name, wanted, known.advice);
}

void RequireNoPipe(const std::string& path) {
  std::error_code ignored;
  DOPPIO_REQUIRE(!std::filesystem::is_fifo(path, ignored),
                 "{}: this is a pipe, which can be read only once. Save its content to a file.",
                 path);
}

}  // namespace caffe
