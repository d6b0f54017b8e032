// Nets written in C++:
//
//   Graph graph("tiny");
//   graph << Input({1, 3, 32, 32}) << Convolution(16, 3).Pad(1) << Relu()
//         << Concat(MaxPool(2, 2), Convolution(8, 2).Stride(2) << Relu())
//         << InnerProduct(10) << Softmax().Named("prob");
//   auto net = graph.Build();
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "builder/weight_source.hpp"
#include "framework/net.hpp"

namespace caffe {
namespace builder {

class Graph;

// One layer of a graph. The functions and classes of builder/nodes.hpp create nodes.
struct Node {
  enum class Flow {
    kOnward,   // The next node reads this one's first top.
    kInPlace,  // The same, but an unnamed node runs in place where that is safe.
    kAside,    // The next node reads this one's input, as after a loss.
    kJump,     // No layer: the next node reads the blob `also_reads[0]`.
  };

  // A missing name, bottoms and tops are derived from the node's position in the graph.
  LayerParameter param;
  Flow flow = Flow::kOnward;
  // Each branch starts from the blob before this node, and the branches' outputs are its bottoms.
  std::vector<Graph> branches;
  // The names of further bottoms.
  std::vector<std::string> also_reads;
  // By the index of the weight blob.
  std::map<int, WeightSource> weights;
};

// The preferred device of a net. If it is not available, the net runs on the CPU.
struct DeviceHint {
  Caffe::Brew mode;
};
inline DeviceHint Prefer(Caffe::Brew mode) { return {mode}; }

// A chain of nodes, each reading the output of the previous one. A Graph is a copyable value. One
// that does not start with an input is a sub-graph, which can be appended to other graphs, or used
// as a branch, any number of times.
class Graph {
 public:
  Graph() = default;
  explicit Graph(const std::string& name) : name_(name) {}
  Graph(const Node& node) : nodes_{node} {}  // NOLINT(google-explicit-constructor): it is one.

  Graph& operator<<(const Graph& more);
  Graph& operator<<(DeviceHint hint);

  const std::vector<Node>& nodes() const { return nodes_; }

  // These throw if the layers cannot be connected, a layer rejects its options or its bottoms, or a
  // weight array does not fit its layer.

  // The definition as a prototxt would hold it, without the weights from files and tensors. Checks
  // only the connections between layers.
  NetParameter Definition() const;
  // The definition with those weights, for a solver, a file or an exporter. If only some of a
  // layer's weights are given, the others are initialised from their fillers now.
  NetParameter ToProto() const;
  // Dtype is float or double.
  template <typename Dtype = float>
  std::unique_ptr<Net<Dtype>> Build(Phase phase = TEST) const;

 private:
  std::string name_;
  std::vector<Node> nodes_;
  bool hinted_ = false;
  Caffe::Brew mode_ = Caffe::CPU;
};

// A sub-graph that starts with `first`.
Graph operator<<(const Node& first, const Graph& more);

}  // namespace builder
}  // namespace caffe
