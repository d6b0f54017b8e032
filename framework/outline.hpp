// What can be known of a layer before it runs. Nothing here allocates a tensor.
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

// What the layer makes of `inputs`, in a net of Dtype. Throws where a net would refuse it. Where a
// shape depends on values, as Filter's does, it is the one that the layer has before it first runs.
// A data layer opens its source to answer.
template <typename Dtype = float>
LayerOutline OutlineOf(const LayerParameter& param, const vector<TensorOutline>& inputs);

// Whether a net of Dtype on `backend` can run layers of this type. False for an unknown type.
template <typename Dtype = float>
bool RunsOn(const string& type, Backend backend);
// The same for one layer, with its options and these inputs. OutlineOf says what is wrong with
// them.
template <typename Dtype = float>
bool RunsOn(const LayerParameter& param, const vector<TensorOutline>& inputs, Backend backend);
// Whether the back end has its own kernels for them, rather than using the reference's.
template <typename Dtype = float>
bool IsTunedFor(const string& type, Backend backend);

}  // namespace caffe
