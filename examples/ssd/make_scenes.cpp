// Pastes Fashion-MNIST items on canvases, and writes them as a labelling tool would: FOLDER/N.png
// with FOLDER/N.xml in Pascal VOC's format. Prints the list of them that convert_annoset reads.
#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/check.hpp"
#include "base/random.hpp"
#include "io/annotations.hpp"
#include "io/idx.hpp"
#include "io/image.hpp"
#include "kernels/detection/box.hpp"

namespace caffe {
namespace {

constexpr int kCanvasSide = 64;
constexpr int kSmallestItem = 20;
constexpr int kLargestItem = 36;
constexpr int kTriesForEachScene = 5;
constexpr float kMostHidden = 0.1;
constexpr uint8_t kFaintestInk = 16;

class Wardrobe {
 public:
  Wardrobe(const std::string& prefix, const std::string& label_map)
      : images_(ReadIdx(prefix + "-images-idx3-ubyte.gz")),
        labels_(ReadIdx(prefix + "-labels-idx1-ubyte.gz").ToVector<int32_t>()) {
    for (const auto& [name, label] : ReadLabelMap(label_map, /*strict=*/true)) {
      names_[label] = name;
    }
  }

  // The next item, and its class's name.
  std::pair<Image, std::string> Next() {
    const int64_t index = next_++ % images_.size(0);
    Image item(static_cast<int>(images_.size(1)), static_cast<int>(images_.size(2)), 1);
    item.pixels = images_.Slice(0, index, 1).ToVector<uint8_t>();
    return {item, names_[labels_.at(index) + 1]};  // 0 is the background.
  }

 private:
  Tensor images_;
  std::vector<int32_t> labels_;
  std::map<int, std::string> names_;
  int64_t next_ = 0;
};

// The smallest box around what `item` shows, once its corner is at (left, top).
Box InkedBox(const Image& item, int left, int top) {
  std::array<int, 4> corners = {kCanvasSide, kCanvasSide, 0, 0};
  for (int y = 0; y < item.height; ++y) {
    for (int x = 0; x < item.width; ++x) {
      if (item.row(y)[x] >= kFaintestInk) {
        corners = {std::min(corners[0], left + x), std::min(corners[1], top + y),
                   std::max(corners[2], left + x + 1), std::max(corners[3], top + y + 1)};
      }
    }
  }
  return BoxAt(corners.data());
}

void Paste(const Image& item, int left, int top, Image* canvas) {
  for (int y = 0; y < item.height; ++y) {
    uint8_t* const row = canvas->row(top + y) + left;
    std::transform(row, row + item.width, item.row(y), row,
                   [](uint8_t under, uint8_t over) { return std::max(under, over); });
  }
}

// Pastes the items that find room. Returns their <object> elements.
std::string FillCanvas(Wardrobe* wardrobe, Random* random, Image* canvas) {
  std::vector<Box> taken;
  std::string objects;
  for (int attempt = 0; attempt < kTriesForEachScene; ++attempt) {
    const auto [original, name] = wardrobe->Next();
    const auto side =
        static_cast<int>(kSmallestItem + random->Below(kLargestItem - kSmallestItem + 1));
    const auto left = static_cast<int>(random->Below(kCanvasSide - side + 1));
    const auto top = static_cast<int>(random->Below(kCanvasSide - side + 1));
    const Image item = Resize(original, side, side);
    const Box box = InkedBox(item, left, top);
    const auto clashes = [&](const Box& other) {
      return std::max(Coverage(box, other), Coverage(other, box)) > kMostHidden;
    };
    if (std::none_of(taken.begin(), taken.end(), clashes)) {
      Paste(item, left, top, canvas);
      taken.push_back(box);
      objects += fmt::format(
          "  <object>\n    <name>{}</name>\n    <bndbox><xmin>{}</xmin><ymin>{}</ymin>"
          "<xmax>{}</xmax><ymax>{}</ymax></bndbox>\n  </object>\n",
          name, box.xmin, box.ymin, box.xmax, box.ymax);
    }
  }
  return objects;
}

void Write(const std::string& path, const std::string& bytes) {
  std::ofstream file(path, std::ios::binary);
  DOPPIO_REQUIRE(file << bytes << std::flush, "{}: cannot write the file.", path);
}

void MakeScenes(Wardrobe wardrobe, int count, const std::string& folder) {
  std::filesystem::create_directories(folder);
  Random random(count);
  for (int i = 0; i < count; ++i) {
    Image canvas(kCanvasSide, kCanvasSide, 1);
    const std::string objects = FillCanvas(&wardrobe, &random, &canvas);
    const std::string stem = fmt::format("{}/{:05}", folder, i);
    Write(stem + ".png", EncodeImage(canvas, "png"));
    Write(stem + ".xml",
          fmt::format("<annotation>\n  <size><width>{0}</width><height>{0}</height></size>\n"
                      "{1}</annotation>\n",
                      kCanvasSide, objects));
    std::cout << stem << ".png " << stem << ".xml\n";
  }
}

}  // namespace
}  // namespace caffe

int main(int argc, char** argv) try {
  DOPPIO_REQUIRE(argc == 5, "usage: make_scenes DATASET/train|DATASET/t10k LABEL_MAP COUNT FOLDER");
  caffe::MakeScenes({argv[1], argv[2]}, std::stoi(argv[3]), argv[4]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
