// Reshaping a net to other sizes, to see what it accepts and what changes.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "exchange/export/outlines.hpp"

namespace caffe::to_onnx {

// Axes of inputs that change together, each as a blob and an axis.
using InputAxis = std::pair<int, int>;
using InputAxes = std::vector<InputAxis>;

class SizeTrials {
 public:
  SizeTrials(Net<float>* net, Outlines* outlines);

  // Before any trial.
  const Shape& shape(int blob) const { return shapes_[blob]; }
  int64_t size(InputAxis axis) const { return shapes_[axis.first][axis.second]; }

  // Whether the net can be reshaped with `axes` larger by `growth` and `others` by `other_growth`,
  // with every blob keeping its rank. With no axes, restores the net's shapes.
  bool Accepts(const InputAxes& axes, int64_t growth, const InputAxes& others = {},
               int64_t other_growth = 0);
  // A growth that the net accepts, and that is too large for a stride's rounding to hide.
  std::optional<int64_t> LargeGrowth(const InputAxes& axes);
  // Whether the last trial changed an output, or a floating-point blob other than an input.
  bool ChangedResults() const;
  // Adds a dimension to the outlines. `growth` is one that the net accepts.
  void AddDimension(const InputAxes& axes, int64_t growth, const std::string& name);

 private:
  void NoteChanges(int64_t size, int64_t growth, Dimensions dimension);

  Net<float>& net_;
  Outlines& outlines_;
  std::vector<Shape> shapes_;
};

}  // namespace caffe::to_onnx
