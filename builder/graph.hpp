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

// One layer of a graph. builder/nodes.hpp makes them.
struct Node {
  enum class Flow {
    kOnward,   // The next node reads this one's first top.
    kInPlace,  // The same, but unless it is named it writes over its bottom, where that is safe.
    kAside,    // The next node reads what this one read, as after a loss.
    kJump,     // No layer: the next node reads the blob `also_reads[0]`.
  };

  // A name, bottoms and tops that it lacks come from its place in the graph.
  LayerParameter param;
  Flow flow = Flow::kOnward;
  // If there are any, each starts from the blob before this node, and their ends are its bottoms.
  std::vector<Graph> branches;
  // The names of further bottoms.
  std::vector<std::string> also_reads;
  // By the index of the weight blob.
  std::map<int, WeightSource> weights;
};

// Where a net should run. Without such a device it runs on the CPU.
struct DeviceHint {
  Caffe::Brew mode;
};
inline DeviceHint Prefer(Caffe::Brew mode) { return {mode}; }

// A chain of nodes, each reading the blob before it. It is a value: one that does not start with an
// input is a sub-graph, which can be appended to others, or be a branch, any number of times.
class Graph {
 public:
  Graph() = default;
  explicit Graph(const std::string& name) : name_(name) {}
  Graph(const Node& node) : nodes_{node} {}  // NOLINT(google-explicit-constructor): it is one.

  Graph& operator<<(const Graph& more);
  Graph& operator<<(DeviceHint hint);

  const std::vector<Node>& nodes() const { return nodes_; }

  // These throw where the graph cannot be wired, a layer refuses its options or its bottoms, or an
  // array does not fit its layer.

  // The layers, without the weights from files and tensors: what a prototxt would hold. It checks
  // only the wiring.
  NetParameter Definition() const;
  // With those weights, for a solver, a file or an exporter. Where a layer has only some of its
  // weights given, the others are drawn from their fillers now.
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
