// The layers of a graph. docs/reference.md says what each computes.
#pragma once

#include <string>
#include <vector>

#include "base/element_type.hpp"
#include "base/shape.hpp"
#include "builder/graph.hpp"

namespace caffe {
namespace builder {

// Merges the fields that `prototxt` sets into `param`. Repeated fields are appended to.
void MergeOptions(const std::string& prototxt, LayerParameter* param);

// The settings that every node has. Each method returns a modified copy, of the node's own class.
template <typename Self>
class NodeOf : public Node {
 public:
  // Names the layer and its top. The default names are "relu1", "relu2" and so on.
  Self Named(const std::string& name) const {
    Self node = self();
    node.param.set_name(name);
    return node;
  }
  // Adds a bottom, by name.
  Self With(const std::string& blob) const {
    Self node = self();
    node.also_reads.push_back(blob);
    return node;
  }
  // Sets any other fields of the LayerParameter, such as "param { lr_mult: 2 }".
  Self Options(const std::string& prototxt) const {
    Self node = self();
    MergeOptions(prototxt, &node.param);
    return node;
  }
  // Includes the layer only in nets of this phase.
  Self OnlyIn(Phase phase) const {
    Self node = self();
    node.param.add_include()->set_phase(phase);
    return node;
  }
  Self Weights(const WeightSource& source, int index = 0) const {
    Self node = self();
    node.weights[index] = source;
    return node;
  }
  Self Bias(const WeightSource& source) const { return Weights(source, 1); }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
};

// A layer of any type, built in or user-defined.
class AnyLayer : public NodeOf<AnyLayer> {
 public:
  explicit AnyLayer(const LayerParameter& definition) { param = definition; }
  // AnyLayer("Power", "power_param { scale: 2 }").
  explicit AnyLayer(const std::string& type, const std::string& options = "");
  // Takes the outputs of the `sources` branches as its bottoms.
  AnyLayer Of(const std::vector<Graph>& sources) const;
};

// A spatial size: one number for both axes, or {height, width}.
struct Size2d {
  Size2d(int both) : height(both), width(both) {}  // NOLINT(google-explicit-constructor)
  Size2d(int height, int width) : height(height), width(width) {}
  int height;
  int width;
};

// Here and in InnerProduct, weights start from Xavier() and biases from 0, unless they are given.
class Convolution : public NodeOf<Convolution> {
 public:
  Convolution(int outputs, Size2d kernel);
  Convolution Stride(Size2d stride) const;
  Convolution Pad(Size2d pad) const;
  Convolution Dilation(Size2d dilation) const;
  Convolution Groups(int groups) const;
  Convolution NoBias() const;
};
Convolution Deconvolution(int outputs, Size2d kernel);

class InnerProduct : public NodeOf<InnerProduct> {
 public:
  explicit InnerProduct(int outputs);
  InnerProduct NoBias() const;
};

// The size of the output is rounded up, as in Caffe, unless RoundDown says otherwise.
class Pooling : public NodeOf<Pooling> {
 public:
  Pooling(PoolingParameter::PoolMethod method, Size2d kernel, Size2d stride);
  Pooling Pad(Size2d pad) const;
  Pooling RoundDown() const;
};
Pooling MaxPool(Size2d kernel, Size2d stride);
Pooling AveragePool(Size2d kernel, Size2d stride);
AnyLayer GlobalMaxPool();
AnyLayer GlobalAveragePool();

// Inputs. The default name is "data".

AnyLayer Input(const Shape& shape);
AnyLayer Input(const std::string& name, const Shape& shape);
AnyLayer Input(const std::string& name, const Shape& shape, ElementType type);
// Continues the chain from an earlier blob.
Node From(const std::string& blob);

// These run in place unless they are named, so the previous blob, such as "conv1", then holds their
// output.

AnyLayer Relu(float negative_slope = 0);
AnyLayer PRelu();
AnyLayer Elu(float alpha = 1);
AnyLayer Sigmoid();
AnyLayer Tanh();
AnyLayer Dropout(float ratio = 0.5F);
// As in Caffe, BatchNorm only normalises. Follow it with Scale() to learn a scale and a shift for
// each channel.
AnyLayer BatchNorm(float epsilon = 1e-5F);
AnyLayer Scale();

AnyLayer Lrn(int size, float alpha, float beta);
AnyLayer Softmax(int axis = 1);
AnyLayer Embed(int vocabulary, int outputs);
AnyLayer Flatten(int axis = 1);
// A size of 0 copies the bottom's size, and a size of -1 is inferred.
AnyLayer Reshape(const Shape& shape);
AnyLayer Expand(const Shape& shape);

// Layers that merge branches. Each branch starts from the blob before the merge; Identity() is that
// blob itself, as in a skip connection.

inline Graph Identity() { return {}; }
AnyLayer Concat(const std::vector<Graph>& branches, int axis = 1);
AnyLayer Eltwise(EltwiseParameter::EltwiseOp operation, const std::vector<Graph>& branches);

template <typename... More>
AnyLayer Concat(const Graph& first, const Graph& second, const More&... more) {
  return Concat({first, second, Graph(more)...}, 1);
}
template <typename... More>
AnyLayer Sum(const Graph& first, const Graph& second, const More&... more) {
  return Eltwise(EltwiseParameter::SUM, {first, second, Graph(more)...});
}
template <typename... More>
AnyLayer Product(const Graph& first, const Graph& second, const More&... more) {
  return Eltwise(EltwiseParameter::PROD, {first, second, Graph(more)...});
}
template <typename... More>
AnyLayer Max(const Graph& first, const Graph& second, const More&... more) {
  return Eltwise(EltwiseParameter::MAX, {first, second, Graph(more)...});
}

// These compare the previous blob with a named one. The chain continues from the previous blob.

AnyLayer SoftmaxLoss(const std::string& labels);
AnyLayer EuclideanLoss(const std::string& targets);
AnyLayer Accuracy(const std::string& labels, int top_k = 1);

}  // namespace builder
}  // namespace caffe
