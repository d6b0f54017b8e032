// A net as boxes and arrows, before it is laid out.
#pragma once

#include <string>
#include <vector>

#include "report/sketch.hpp"

namespace caffe {

// Where an arrow starts.
struct BoxTop {
  int box;
  int top;
};
inline bool operator==(BoxTop a, BoxTop b) { return a.box == b.box && a.top == b.top; }

struct DiagramBlob {
  std::string name;
  std::string label;
  bool is_output = true;
};

constexpr int kNoFrame = -1;

struct DiagramBox {
  // The first is the box's own, and the others come after it. They point into the sketch.
  std::vector<const LayerSketch*> layers;
  std::vector<BoxTop> bottoms = {};
  std::vector<DiagramBlob> tops = {};
  bool is_summary = false;  // Its layers do not form a chain, and none of them is the main one.
  int frame = kNoFrame;
};

struct Diagram {
  std::vector<DiagramBox> boxes;  // Each comes after those that it reads.
  std::vector<int> repeats = {};  // For each frame: how many blocks its boxes stand for.
};

// One box for each layer, except that an in-place layer joins the box before it.
Diagram DiagramOf(const NetSketch& net);

// Only the boxes in `order`, in that order, without the arrows from the others.
Diagram Selected(const Diagram& diagram, const std::vector<int>& order);

// For each box, the length in arrows of the longest path to it.
std::vector<int> DepthsOf(const Diagram& diagram);

}  // namespace caffe
