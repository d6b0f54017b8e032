// Shape and type inference for a single layer. Nothing here allocates a tensor.
#pragma once

#include "framework/layer.hpp"

namespace caffe {

// A tensor without its elements.
struct TensorOutline {
  Shape shape;
  ElementType type;
};

struct LayerOutline {
  vector<TensorOutline> outputs;
  vector<Shape> weights;
};

// The outputs and weights that the layer has for `inputs`, in a net of Dtype. Throws if a net would
// reject the layer. A shape that depends on values, as Filter's does, is reported as it is before
// the first pass. A data layer opens its source to find its shapes.
template <typename Dtype = float>
LayerOutline OutlineOf(const LayerParameter& param, const vector<TensorOutline>& inputs);

// Whether a net of Dtype on `backend` can run layers of this type. False for an unknown type.
template <typename Dtype = float>
bool RunsOn(const string& type, Backend backend);
// The same for one layer, with its options and these inputs. If this is false, OutlineOf's error
// gives the reason.
template <typename Dtype = float>
bool RunsOn(const LayerParameter& param, const vector<TensorOutline>& inputs, Backend backend);
// Whether the back end has tuned kernels for this layer type, rather than using the reference ones.
template <typename Dtype = float>
bool IsTunedFor(const string& type, Backend backend);

}  // namespace caffe
