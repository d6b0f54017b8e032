#include "io/idx.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include <unistd.h>
#include <zlib.h>

#include "base/check.hpp"
#include "base/limits.hpp"
#include "io/arrays/elements.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"

namespace caffe {
namespace {

// zlib passes a file that is not gzipped through as it is.
class UnpackedFile {
 public:
  explicit UnpackedFile(const std::string& path)
      : file_(path), stream_(gzdopen(dup(file_.descriptor()), "rb"), gzclose) {
    DOPPIO_REQUIRE(stream_, "{}: cannot read the file.", path);
  }

  // The next bytes: fewer than `size` at the end.
  std::string Take(size_t size) {
    std::string bytes;
    std::array<char, 1 << 16> block;
    for (int got = 1; got > 0 && bytes.size() < size;) {
      got = gzread(stream_.get(), block.data(), std::min(block.size(), size - bytes.size()));
      bytes.append(block.data(), std::max(got, 0));
    }
    int status = Z_OK;
    gzerror(stream_.get(), &status);
    DOPPIO_REQUIRE(status != Z_ERRNO, "cannot read it as a file.");
    DOPPIO_REQUIRE(status == Z_OK, "the gzip archive is cut short or damaged.");
    return bytes;
  }

  size_t packed_size() const { return file_.size() > 0 ? file_.size() : kLongestStream; }

 private:
  InputFile file_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> stream_;
};

// The sizes, and then the elements, all big-endian.
Tensor TakeIdxArray(int64_t rank, const char* type_code, UnpackedFile* file) {
  const Tensor sizes = DecodeElements(file->Take(rank * sizeof(uint32_t)), ">u4", {rank});
  const Shape shape(sizes.data<uint32_t>(), sizes.data<uint32_t>() + rank);
  const size_t size = StoredSize(type_code, shape);
  RequirePlausibleExpansion(size, file->packed_size());
  RequireMemory(2 * size);
  // One more, as gzip's checksum is tested on reaching the end.
  return DecodeElements(file->Take(size + 1), type_code, shape);
}

}  // namespace

Tensor ReadIdx(const std::string& path) {
  static const std::map<char, const char*> type_codes = {
      {0x08, ">u1"}, {0x09, ">i1"}, {0x0B, ">i2"}, {0x0C, ">i4"}, {0x0D, ">f4"}, {0x0E, ">f8"}};
  UnpackedFile file(path);
  const auto take = [&](size_t size) { return At(path, [&] { return file.Take(size); }); };
  const std::string head = take(4);  // Two zeros, the type and the rank.
  if (head.size() < 4 || head[0] != 0 || head[1] != 0 || type_codes.count(head[2]) == 0) {
    FailOnKind(path, KindOf(head + take(1 << 12)), "an IDX file");
  }
  const int rank = static_cast<unsigned char>(head[3]);
  return At(path, [&] { return TakeIdxArray(rank, type_codes.at(head[2]), &file); });
}

}  // namespace caffe
