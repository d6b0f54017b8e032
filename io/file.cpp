#include "io/file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <fcntl.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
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

struct StringSink {
  void Put(char byte) { bytes += byte; }
  std::string bytes;
};

// The one place where bytes become text. The library tells the encoding. 8-bit text is not decoded,
// as a path must keep its bytes.
std::string DecodeText(std::string bytes, const std::string& path) {
  const size_t size = bytes.size();
  bytes.resize(size + 2);  // The library reads a character ahead.
  rapidjson::MemoryStream source(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(source);
  if (!input.HasBOM() || input.GetType() == rapidjson::kUTF8) {
    bytes.resize(size);
    return std::move(bytes.erase(0, input.HasBOM() ? 3 : 0));
  }
  using ToUtf8 = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
  StringSink text;
  while (input.Tell() < bytes.size()) {
    DOPPIO_REQUIRE(input.Tell() <= size && ToUtf8::Transcode(input, text),
                   "{}: the file starts as UTF-16 or UTF-32, but is not at byte {}.", path,
                   input.Tell());
  }
  return std::move(text.bytes);
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    FailToRead(path, errno);
  }
  struct stat status = {};
  if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) {
    InputGuard::NoteOpened(status);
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
  std::string text = DecodeText(ReadFile(path), path);
  const FileKind kind = KindOf(text);
  if (kind != FileKind::kText && kind != FileKind::kEmpty) {
    FailOnKind(path, kind, "a text file");
  }
  boost::replace_all(text, "\r\n", "\n");
  std::replace(text.begin(), text.end(), '\r', '\n');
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
