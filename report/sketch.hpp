// A summary of a net for display: its layers as written, with their shapes and costs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/net.hpp"

namespace caffe {

struct LayerSketch {
  std::string name;
  std::string type;     // For an Operator layer, its operator's name.
  std::string options;  // The few that matter most, as in "3×3 /2, 64".
  std::vector<std::string> bottoms;
  std::vector<std::string> tops;
  std::string structure = {};  // Equal for layers that differ only in names and weights.
  bool is_operator = false;
  bool reads_only_shapes = false;
  // False only if known for certain. Tables of indices or flags do not count as weights.
  bool has_weights = true;
  // These are set only if the net could be built. Shapes that depend on data are left out.
  std::vector<Shape> top_shapes = {};
  int64_t parameters = 0;
  double flops = 0;
};

struct NetSketch {
  std::string name;
  std::vector<LayerSketch> layers;
};

// `definition` must be filtered by its state. `built` is null, or a net of those layers, some of
// which may be replaced by other layers of the same name.
NetSketch SketchOf(const NetParameter& definition, const Net<float>* built);

// "64×3×28×28"; nothing for a scalar.
std::string ShapeLabel(const Shape& shape);

// With an ellipsis, if it is too long for a label.
std::string Shortened(const std::string& text);

}  // namespace caffe
