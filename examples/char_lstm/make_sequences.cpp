// Cuts a text into streams that are read side by side, and writes them for an HDF5Data layer.
// Each dataset is (steps, streams), so a batch of rows is a stretch of every stream.
#include <iostream>
#include <string>

#include "base/check.hpp"
#include "io/file.hpp"
#include "io/hdf5.hpp"

namespace {

constexpr int64_t kStreams = 32;
constexpr caffe::ElementType kByte = caffe::ElementType::kUint8;

// A view of `bytes` in which each column is one stream.
caffe::Tensor Streams(char* bytes, int64_t steps) {
  return caffe::Tensor::Borrow(bytes, {kStreams, steps}, kByte).Transposed();
}

}  // namespace

int main(int argc, char** argv) try {
  DOPPIO_REQUIRE(argc == 3, "usage: make_sequences TEXT_FILE OUTPUT.h5");
  std::string text = caffe::ReadText(argv[1]);
  const int64_t length = text.size();
  DOPPIO_REQUIRE(length > kStreams, "{}: it has {} bytes. Give a text of more than {}.", argv[1],
                 length, kStreams);
  const int64_t steps = (length - 1) / kStreams;

  // 0 tells the LSTM to forget its state.
  const caffe::Tensor continues = caffe::Tensor::Full({steps, kStreams}, kByte, 1);
  continues.Slice(0, 0, 1).Fill(0);

  caffe::Hdf5Writer file(argv[2]);
  file.Write("character", Streams(text.data(), steps));
  file.Write("next", Streams(text.data() + 1, steps));
  file.Write("continues", continues);
  file.Commit();
} catch (const caffe::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
