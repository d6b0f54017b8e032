#include "tools/predict/painting.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include <fmt/format.h>
#include <stb/stb_easy_font.h>

#include "report/class_colours.hpp"

namespace caffe {
namespace {

constexpr Colour kBlack = {0, 0, 0};

// Without its right and bottom edges.
struct Rectangle {
  int left;
  int top;
  int right;
  int bottom;
};

void FillRectangle(const Rectangle& area, const Colour& colour, Image* image) {
  for (int y = std::max(area.top, 0); y < std::min(area.bottom, image->height); ++y) {
    for (ptrdiff_t x = std::max(area.left, 0); x < std::min(area.right, image->width); ++x) {
      std::copy(colour.begin(), colour.end(), image->row(y) + 3 * x);
    }
  }
}

void Outline(const Rectangle& box, int weight, const Colour& colour, Image* image) {
  FillRectangle({box.left, box.top, box.right, box.top + weight}, colour, image);
  FillRectangle({box.left, box.bottom - weight, box.right, box.bottom}, colour, image);
  FillRectangle({box.left, box.top, box.left + weight, box.bottom}, colour, image);
  FillRectangle({box.right - weight, box.top, box.right, box.bottom}, colour, image);
}

// The strokes of a line of text. The font has only printable ASCII.
std::vector<Rectangle> StrokesOf(std::string text) {
  struct Corner {
    float x;
    float y;
    float unused[2];
  };
  constexpr size_t kMostStrokesInALetter = 16;
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  std::vector<std::array<Corner, 4>> quads(kMostStrokesInALetter * text.size());
  quads.resize(stb_easy_font_print(0, 0, text.data(), nullptr, quads.data(),
                                   static_cast<int>(quads.size() * sizeof(quads[0]))));
  std::vector<Rectangle> strokes;
  strokes.reserve(quads.size());
  for (const auto& quad : quads) {
    strokes.push_back({static_cast<int>(quad[0].x), static_cast<int>(quad[0].y),
                       static_cast<int>(quad[2].x), static_cast<int>(quad[2].y)});
  }
  return strokes;
}

// A tab on the top of `box`, moved as needed to stay inside the image.
void DrawCaption(const std::string& text, const Rectangle& box, int zoom, const Colour& colour,
                 Image* image) {
  constexpr int kMargin = 2;
  constexpr int kLineHeight = 8;
  const std::vector<Rectangle> strokes = StrokesOf(text);
  int length = 0;
  for (const Rectangle& stroke : strokes) {
    length = std::max(length, stroke.right);
  }
  const int width = zoom * (length + 2 * kMargin);
  const int height = zoom * (kLineHeight + 2 * kMargin);
  const int left = std::max(std::min(box.left, image->width - width), 0);
  const int top = box.top >= height ? box.top - height : box.top;
  FillRectangle({left, top, left + width, top + height}, colour, image);
  const auto x = [&](int column) { return left + zoom * (kMargin + column); };
  const auto y = [&](int row) { return top + zoom * (kMargin + row); };
  for (const Rectangle& stroke : strokes) {
    FillRectangle({x(stroke.left), y(stroke.top), x(stroke.right), y(stroke.bottom)}, kBlack,
                  image);
  }
}

Rectangle PixelsOf(const Detection& box) {
  const auto round = [](double value) { return static_cast<int>(std::lround(value)); };
  return {round(box.left), round(box.top), round(box.right), round(box.bottom)};
}

}  // namespace

void DrawDetections(const std::vector<Detection>& detections, const Prediction& output,
                    Image* image) {
  const int zoom = 1 + std::max(image->height, image->width) / 480;
  for (auto box = detections.rbegin(); box != detections.rend(); ++box) {
    Outline(PixelsOf(*box), zoom + 1, ColourOfClass(box->found.index), image);
  }
  for (auto box = detections.rbegin(); box != detections.rend(); ++box) {
    DrawCaption(fmt::format("{:.40} {:.2f}", output.NameOf(box->found.index), box->found.score),
                PixelsOf(*box), zoom, ColourOfClass(box->found.index), image);
  }
}

Image PaintValues(const Tensor& values, const PixelCoding& coding) {
  const std::vector<int> sizes = values.shape().ToInts();
  const int channels = sizes[1];
  Image image(sizes[2], sizes[3], channels);
  for (int channel = 0; channel < channels; ++channel) {
    const auto [black, white] = coding.ranges[channel];
    size_t at = coding.rgb ? channels - 1 - channel : channel;
    for (const float value : values.Slice(1, channel, 1).ToVector<float>()) {
      const double level = (value - black) / (white - black);
      image.pixels[at] = level > 0 ? std::lround(255 * std::min(level, 1.0)) : 0;
      at += channels;
    }
  }
  return image;
}

Image PaintClasses(const Tensor& classes) {
  const std::vector<int> sizes = classes.shape().ToInts();
  std::vector<int32_t> labels;
  for (const float index : classes.ToVector<float>()) {
    labels.push_back(index > 0 ? static_cast<int32_t>(std::min<double>(index, INT32_MAX)) : 0);
  }
  return PaintLabels(labels, sizes[2], sizes[3]);
}

}  // namespace caffe
