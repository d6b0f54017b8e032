// Cuts a text into windows that overlap, and writes them for an HDF5Data layer. Each dataset is
// (windows, positions).
#include <algorithm>
#include <iostream>
#include <string>

#include "base/check.hpp"
#include "io/file.hpp"
#include "io/hdf5.hpp"

namespace {

constexpr int64_t kPositions = 64;  // As in transformer.prototxt.
// The windows of a long text start further apart, so that there are about this many.
constexpr int64_t kEnoughWindows = 50000;

// A view of the windows that fit in `length` bytes.
caffe::Tensor Windows(char* bytes, int64_t length) {
  const int64_t step = std::clamp<int64_t>(length / kEnoughWindows, 1, kPositions);
  const int64_t count = (length - kPositions) / step + 1;
  return caffe::Tensor::Borrow(bytes, {length}, caffe::ElementType::kUint8)
      .Strided({count, kPositions}, {step, 1});
}

}  // namespace

int main(int argc, char** argv) try {
  DOPPIO_REQUIRE(argc == 3, "usage: make_windows TEXT_FILE OUTPUT.h5");
  std::string text = caffe::ReadText(argv[1]);
  const int64_t length = text.size();
  DOPPIO_REQUIRE(length > kPositions, "{}: it has {} bytes. Give a text of more than {}.", argv[1],
                 length, kPositions);

  caffe::Hdf5Writer file(argv[2]);
  file.Write("characters", Windows(text.data(), length - 1));
  file.Write("next", Windows(text.data() + 1, length - 1));
  file.Commit();
} catch (const caffe::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
