#include "io/file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <string_view>
#include <system_error>

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/allocator.hpp"
#include "base/check.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "io/file_kind.hpp"
#include "io/input_guard.hpp"

namespace caffe {
namespace {

[[noreturn]] void FailToRead(const std::string& path, int code) {
  Fail("{}: cannot read the file: {}.", path, std::generic_category().message(code));
}

std::string FromUtf16(std::string bytes, const std::string& path) {
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  DOPPIO_REQUIRE(reinterpret_cast<intptr_t>(converter) != -1,
                 "{}: this system cannot convert UTF-16. Save the file as UTF-8.", path);
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  DOPPIO_REQUIRE(in_left == 0, "{}: the file starts as UTF-16, but is not at byte {}.", path,
                 bytes.size() - in_left);
  text.resize(text.size() - out_left);
  return text;
}

void UnifyLineEnds(std::string* text) {
  size_t kept = 0;
  char previous = 0;
  for (const char letter : *text) {
    if (previous != '\r' || letter != '\n') {
      (*text)[kept++] = letter == '\r' ? '\n' : letter;
    }
    previous = letter;
  }
  text->resize(kept);
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    FailToRead(path, errno);
  }
  InputGuard::NoteRead(path);
  struct stat status = {};
  if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) {
    size_ = status.st_size;
  }
}

InputFile::~InputFile() { close(descriptor_); }

std::string ReadFile(const std::string& path, size_t limit) {
  const InputFile file(path);
  const size_t expected = std::min(file.size(), limit);
  At(path, [&] { RequireMemory(expected); });
  std::string bytes;
  bytes.reserve(expected);
  std::array<char, 1 << 16> block;
  while (bytes.size() < limit) {
    const size_t wanted = std::min(block.size(), limit - bytes.size());
    const ssize_t got = TEMP_FAILURE_RETRY(read(file.descriptor(), block.data(), wanted));
    if (got < 0) {
      FailToRead(path, errno);
    }
    if (got == 0) {
      break;
    }
    DOPPIO_REQUIRE(file.size() > 0 || bytes.size() < kLongestStream,
                   "{}: a pipe or a device may give at most {}. Save it to a file first.", path,
                   ByteSize(kLongestStream));
    bytes.append(block.data(), got);
  }
  return bytes;
}

std::string ReadText(const std::string& path) {
  std::error_code error;
  const size_t size = std::filesystem::file_size(path, error);
  DOPPIO_REQUIRE(error || size <= kLargestTextFile, "{}: it is {}, and a text file is under {}.",
                 path, ByteSize(size), ByteSize(kLargestTextFile + 1));
  std::string text = ReadFile(path);
  if (text.compare(0, 2, "\xFF\xFE") == 0 || text.compare(0, 2, "\xFE\xFF") == 0) {
    text = FromUtf16(std::move(text), path);
  } else if (text.compare(0, 3, "\xEF\xBB\xBF") == 0) {
    text.erase(0, 3);
  }
  const FileKind kind = KindOf(text);
  if (kind != FileKind::kText && kind != FileKind::kEmpty) {
    FailOnKind(path, kind, "a text file");
  }
  UnifyLineEnds(&text);
  return text;
}

std::string FindFile(const std::string& path, const std::string& beside_file) {
  namespace fs = std::filesystem;
  DOPPIO_REQUIRE(!path.empty(), "the path of a file is empty.");
  std::error_code ignored;
  if (fs::exists(path, ignored)) {
    return path;
  }
  const fs::path beside = fs::path(beside_file).parent_path() / path;
  if (fs::exists(beside, ignored)) {
    return beside;
  }
  const std::string first = fs::absolute(path, ignored).lexically_normal();
  const std::string second = fs::absolute(beside, ignored).lexically_normal();
  Fail("cannot find \"{}\": there is no {}{}.", path, first,
       first == second ? "" : ", and no " + second);
}

}  // namespace caffe
