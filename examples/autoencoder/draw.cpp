// Draws some test images, each above the autoencoder's reconstruction of it.
#include <algorithm>
#include <iostream>
#include <vector>

#include <glog/logging.h>

#include "base/error.hpp"
#include "framework/net.hpp"
#include "io/image.hpp"

namespace {

constexpr int kSide = 28;
constexpr int kImages = 12;
constexpr int kZoom = 3;

// Paints the first images of a blob, whose values are in [0, 1], side by side.
void PaintRow(const caffe::Blob<float>& images, int row, caffe::Image* sheet) {
  const std::vector<float> values = images.data_tensor().ToVector<float>();
  for (int image = 0; image < std::min(kImages, images.shape(0)); ++image) {
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) {
        const float value = values.at((image * kSide + y) * kSide + x);
        sheet->row(row * kSide + y)[image * kSide + x] = static_cast<uint8_t>(255 * value);
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    throw caffe::Error("usage: draw MODEL WEIGHTS OUTPUT.png");
  }
  FLAGS_minloglevel = google::GLOG_WARNING;
  caffe::Net<float> net(argv[1], caffe::TEST);
  net.CopyTrainedLayersFrom(argv[2]);
  net.Forward();

  caffe::Image sheet(2 * kSide, kImages * kSide, 1);
  PaintRow(net.blob("data"), 0, &sheet);
  PaintRow(net.blob("reconstruction"), 1, &sheet);
  caffe::WriteImage(argv[3], caffe::Resize(sheet, kZoom * sheet.height, kZoom * sheet.width));
} catch (const caffe::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
