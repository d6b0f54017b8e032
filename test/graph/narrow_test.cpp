#include "graph/passes/narrow.hpp"

#include "base/random.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/sequence/softmax.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/vision/pooling.hpp"
#include "graph/passes/differentiate.hpp"
#include "graph/passes/schedule.hpp"
#include "test/graph/building.hpp"
#include "test/graph/running.hpp"
#include "test/kernels/thread_counts.hpp"
#include "test/matchers.hpp"

namespace caffe::graph {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class NarrowingImages : public testing::Test, public SmallGraph {
 protected:
  // The names of the steps that give bfloat16. The results must be near those in float32.
  std::vector<std::string> NarrowSteps(const Values& outputs, double tolerance = 2e-2) {
    AddOutputs(outputs);
    Graph narrowed = Fused(graph_);
    StoreActivationsInBfloat16(
        Backend::kCpu, [](int /*port*/) { return false; }, &narrowed);
    Context context = TunedContext();
    context.bfloat16 = true;
    const Feed feed = RandomFeed(graph_, Layout::kChannelsLast);
    const Tensors want = RunGraph(graph_, ReferenceContext(), feed);
    OnEachThreadCount([&] {
      const Tensors got = RunGraph(narrowed, context, feed);
      for (size_t port = 0; port < want.size(); ++port) {
        EXPECT_EQ(got[port].type(), ElementType::kFloat32);
        EXPECT_TRUE(Agree(got[port], want[port], tolerance)) << "output " << port;
      }
    });
    std::vector<std::string> names;
    for (const int index : ScheduleOf(narrowed).order) {
      const Node& node = narrowed.node(index);
      if (!node.outputs.empty() && !node.op->is_view() && narrowed.is_narrowed(node.outputs[0])) {
        names.emplace_back(node.op->name());
      }
    }
    return names;
  }

  Value Layer(Value x, int64_t outputs, int64_t kernel = 1, int64_t groups = 1) {
    weights_.push_back(Weight({outputs, x.size(1) / groups, kernel, kernel}));
    return Conv(x, weights_.back(), {}, Window(weights_.back(), 1, kernel / 2, 1, groups));
  }

  Value Normalized(Value x) {
    weights_.insert(weights_.end(), {Weight({x.size(1)}), Weight({x.size(1)})});
    return ScaledAndShifted(Standardized(x), weights_.end()[-2], weights_.back());
  }

  Values WeightGradients(Value y) {
    return Differentiate(&graph_, {0, graph_.node_count(), weights_, {y}}, {Input(y.shape())});
  }

  const Value x_ = Input({3, 5, 9, 8});
  Values weights_;
};

TEST_F(NarrowingImages, KeepsThemNarrowFromOneProductToTheNext) {
  const kernels::PoolingGeometry halving = {{9, 5, 3, 2, 1}, {8, 4, 2, 2, 0}};
  const Value trunk = Relu(Normalized(Layer(x_, 22)));
  const Value gate = Sigmoid(AveragePool(trunk, {{9, 1, 9, 1, 0}, {8, 1, 8, 1, 0}}));
  const Value block = Relu(trunk + Layer(trunk * gate, 22, 3, 22));
  EXPECT_THAT(NarrowSteps({Layer(MaxPool(block, halving).value, 3)}),
              ElementsAre("Conv", "Standardize", "Mul", "Conv", "MaxPool"));
}

TEST_F(NarrowingImages, JoinsNarrowPartsInPlace) {
  const Value joined = Concat({Relu(Layer(x_, 7)), Layer(x_, 18, 3)}, 1);
  EXPECT_THAT(NarrowSteps({Layer(joined, 3)}), ElementsAre("Allocate", "Conv", "Conv", "Concat"));
}

TEST_F(NarrowingImages, WidensAPartThatIsJoinedToFloats) {
  EXPECT_THAT(NarrowSteps({Layer(Concat({x_, Layer(x_, 6)}, 1), 3)}), ElementsAre("Conv"));
}

TEST_F(NarrowingImages, LeavesAllAfterTheLastProductInFloats) {
  const Value boxes = Layer(x_, 4);
  EXPECT_THAT(NarrowSteps({boxes * Input(boxes.shape()) + Input({}), Softmax(Layer(x_, 4), 1)}),
              IsEmpty());
}

TEST_F(NarrowingImages, LeavesScoresAndAResidualPathInFloats) {
  const kernels::PoolingGeometry whole = {{9, 1, 9, 1, 0}, {8, 1, 8, 1, 0}};
  EXPECT_THAT(
      NarrowSteps({Sigmoid(Flatten(Layer(x_, 4), 1)), Sigmoid(MaxPool(Layer(x_, 4), whole).value),
                   Relu(Relu(Layer(x_, 6)) + Layer(x_, 6))}),
      IsEmpty());
}

// The activations are smooth, as a rounding that tips a ReLU changes a gradient by more than
// itself.
TEST_F(NarrowingImages, NarrowsGradientsToo) {
  const Value trunk = Tanh(Normalized(Layer(x_, 40)));
  const Value branch = Normalized(Layer(Swish(Normalized(Layer(trunk, 40, 3, 40))), 40, 3));
  const Value y = Layer(Concat({trunk + branch, Layer(trunk, 6)}, 1), 4);
  EXPECT_THAT(NarrowSteps(WeightGradients(y), 4e-2),
              testing::IsSupersetOf({"ConvTranspose", "BatchNormGradient"}));
}

}  // namespace
}  // namespace caffe::graph
