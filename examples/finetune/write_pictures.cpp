// usage: write_pictures PREFIX COUNT FOLDER
// Saves the first COUNT items of Fashion-MNIST's PREFIX-*.gz as FOLDER/CLASS/N.jpg.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <string>

#include <fmt/format.h>

#include "io/idx.hpp"
#include "io/image.hpp"

namespace caffe {
namespace {

constexpr std::array kClasses = {"t-shirt", "trouser", "pullover", "dress", "coat",
                                 "sandal",  "shirt",   "sneaker",  "bag",   "ankle_boot"};

void WritePictures(const std::string& prefix, int64_t count, const std::filesystem::path& folder) {
  const Tensor items = ReadIdx(prefix + "-images-idx3-ubyte.gz");
  const std::vector<int> labels = ReadIdx(prefix + "-labels-idx1-ubyte.gz").ToVector<int>();
  for (int64_t i = 0; i < std::min(count, items.size(0)); ++i) {
    Image image(static_cast<int>(items.size(1)), static_cast<int>(items.size(2)), 1);
    image.pixels = items.Slice(0, i, 1).ToVector<uint8_t>();
    const std::filesystem::path path =
        folder / kClasses.at(labels.at(i)) / fmt::format("{:05}.jpg", i);
    std::filesystem::create_directories(path.parent_path());
    if (!std::filesystem::exists(path)) {
      WriteImage(path, image);
    }
  }
}

}  // namespace
}  // namespace caffe

int main(int argc, char** argv) try {
  if (argc != 4) {
    fmt::print(stderr, "usage: write_pictures PREFIX COUNT FOLDER\n");
    return EXIT_FAILURE;
  }
  caffe::WritePictures(argv[1], std::stoll(argv[2]), argv[3]);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return EXIT_FAILURE;
}
