// The geometry of boxes. It is in float whatever the net's type, as in the forks that define it.
#pragma once

#include <algorithm>
#include <array>

namespace caffe {

// What coordinates count. In pixels both ends belong to a box, which makes each side 1 longer.
enum class BoxUnit { kFraction, kPixel };

inline float Margin(BoxUnit unit) { return unit == BoxUnit::kPixel ? 1 : 0; }

struct Box {
  float width() const { return xmax - xmin; }
  float height() const { return ymax - ymin; }
  float centre_x() const { return (xmin + xmax) / 2; }
  float centre_y() const { return (ymin + ymax) / 2; }
  std::array<float, 4> corners() const { return {{xmin, ymin, xmax, ymax}}; }

  float xmin;
  float ymin;
  float xmax;
  float ymax;
};

// All of an image, in fractions of it.
constexpr Box kWholeImageBox = {0, 0, 1, 1};

template <typename T>
Box BoxAt(const T* corners) {
  return {static_cast<float>(corners[0]), static_cast<float>(corners[1]),
          static_cast<float>(corners[2]), static_cast<float>(corners[3])};
}

inline Box BoxAround(float x, float y, float width, float height) {
  return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

inline Box Scaled(const Box& box, float x, float y) {
  return {box.xmin * x, box.ymin * y, box.xmax * x, box.ymax * y};
}

// With each corner moved to the nearest point of `bounds`.
inline Box Clipped(const Box& box, const Box& bounds) {
  const auto x = [&](float value) { return std::max(std::min(value, bounds.xmax), bounds.xmin); };
  const auto y = [&](float value) { return std::max(std::min(value, bounds.ymax), bounds.ymin); };
  return {x(box.xmin), y(box.ymin), x(box.xmax), y(box.ymax)};
}

// In fractions of `frame`.
inline Box RelativeTo(const Box& box, const Box& frame) {
  return {(box.xmin - frame.xmin) / frame.width(), (box.ymin - frame.ymin) / frame.height(),
          (box.xmax - frame.xmin) / frame.width(), (box.ymax - frame.ymin) / frame.height()};
}

// 0 for a box that is inside out.
inline float Area(const Box& box, BoxUnit unit = BoxUnit::kFraction) {
  return std::max(box.width() + Margin(unit), 0.0F) * std::max(box.height() + Margin(unit), 0.0F);
}

// Inside out if they do not meet.
inline Box Intersection(const Box& a, const Box& b) {
  return {std::max(a.xmin, b.xmin), std::max(a.ymin, b.ymin), std::min(a.xmax, b.xmax),
          std::min(a.ymax, b.ymax)};
}

// Intersection over union.
inline float Overlap(const Box& a, const Box& b, BoxUnit unit = BoxUnit::kFraction) {
  const float shared = Area(Intersection(a, b), unit);
  return shared > 0 ? shared / (Area(a, unit) + Area(b, unit) - shared) : 0;
}

// The share of `box` that lies in `cover`.
inline float Coverage(const Box& box, const Box& cover) {
  const float shared = Area(Intersection(box, cover));
  return shared > 0 ? shared / Area(box) : 0;
}

}  // namespace caffe
