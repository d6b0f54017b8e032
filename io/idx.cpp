#include "io/idx.hpp"

#include <array>
#include <map>
#include <memory>
#include <string_view>

#include <unistd.h>
#include <zlib.h>

#include "base/check.hpp"
#include "io/elements.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"

namespace caffe {
namespace {

// zlib passes a file that is not gzipped through as it is.
std::string ReadUnpacked(const std::string& path) {
  const InputFile file(path);
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(gzdopen(dup(file.descriptor()), "rb"),
                                                             gzclose);
  DOPPIO_REQUIRE(stream, "{}: cannot read the file.", path);
  std::string bytes;
  std::array<char, 1 << 16> block;
  for (int got = 0; (got = gzread(stream.get(), block.data(), block.size())) > 0;) {
    At(path, [&] { RequireMemory(2 * bytes.size()); });
    bytes.append(block.data(), got);
  }
  int status = Z_OK;
  gzerror(stream.get(), &status);
  DOPPIO_REQUIRE(status != Z_ERRNO, "{}: cannot read it as a file.", path);
  DOPPIO_REQUIRE(status == Z_OK, "{}: the gzip archive is cut short or damaged.", path);
  return bytes;
}

// The file is two zero bytes, the type, the rank, the sizes and the elements, all big-endian.
Tensor DecodeIdx(std::string_view bytes, const char* type_code) {
  const int64_t rank = static_cast<unsigned char>(bytes[3]);
  const Tensor sizes = DecodeElements(bytes.substr(4), ">u4", {rank});
  const Shape shape(sizes.data<uint32_t>(), sizes.data<uint32_t>() + rank);
  return DecodeElements(bytes.substr(4 + sizes.bytes()), type_code, shape);
}

}  // namespace

Tensor ReadIdx(const std::string& path) {
  static const std::map<char, const char*> type_codes = {
      {0x08, ">u1"}, {0x09, ">i1"}, {0x0B, ">i2"}, {0x0C, ">i4"}, {0x0D, ">f4"}, {0x0E, ">f8"}};
  const std::string bytes = ReadUnpacked(path);
  if (bytes.size() < 4 || bytes[0] != 0 || bytes[1] != 0 || type_codes.count(bytes[2]) == 0) {
    FailOnKind(path, KindOf(bytes), "an IDX file");
  }
  return At(path, [&] { return DecodeIdx(bytes, type_codes.at(bytes[2])); });
}

}  // namespace caffe
