#include "tools/predict/input_layout.hpp"

#include <algorithm>

#include "framework/layer_kinds.hpp"

namespace caffe {
namespace {

// Of every blob; none if the net does not work on such inputs.
vector<Shape> ShapesFor(const map<string, Shape>& inputs, Net<float>* net) {
  for (const auto& [name, shape] : inputs) {
    net->blob(name).Resize(shape);
  }
  try {
    net->Reshape();
  } catch (const Error&) {
    return {};
  }
  vector<Shape> shapes;
  for (const auto& blob : net->blobs()) {
    shapes.push_back(blob->dims());
  }
  return shapes;
}

// The sizes, from axis `first` on, that are not 1.
Shape LongAxes(const Shape& shape, int first) {
  Shape sizes;
  for (int axis = first; axis < shape.rank(); ++axis) {
    if (shape[axis] != 1) {
      sizes.Append(shape[axis]);
    }
  }
  return sizes;
}

// Joining or parting axes moves no element, so only as many axes of other sizes count.
bool IsRearranged(const Shape& declared, const Shape& given, int first) {
  const Shape a = LongAxes(declared, first);
  const Shape b = LongAxes(given, first);
  return a != b && a.rank() == b.rank() && a.count() == b.count();
}

}  // namespace

bool MisreadsInputs(const map<string, Shape>& declared, const map<string, Shape>& given,
                    Net<float>* net) {
  const vector<Shape> before = ShapesFor(declared, net);
  const vector<Shape> after = ShapesFor(given, net);
  if (before.empty() || after.empty()) {
    return false;
  }
  vector<bool> scrambled(after.size());  // By blob: whether its shape hides another order.
  for (size_t i = 0; i < net->layers().size(); ++i) {
    const LayerParameter& layer = net->layers()[i]->layer_param();
    const bool weighs = IsKind(layer, LayerKind::kFullyConnected);
    const bool flattens = weighs || IsKind(layer, LayerKind::kReshape);
    const vector<int>& bottoms = net->bottom_ids(i);
    const bool misreads = std::any_of(bottoms.begin(), bottoms.end(), [&](int id) {
      const int first = weighs ? after[id].Axis(layer.inner_product_param().axis()) : 1;
      return scrambled[id] || (flattens && IsRearranged(before[id], after[id], first));
    });
    if (weighs && misreads) {
      return true;
    }
    for (const int top : net->top_ids(i)) {
      scrambled[top] = misreads && !IsKind(layer, LayerKind::kReduction);
    }
  }
  return false;
}

}  // namespace caffe
