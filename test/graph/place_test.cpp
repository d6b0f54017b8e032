#include "graph/passes/place.hpp"

#include "base/arena.hpp"
#include "base/threads.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/shape.hpp"
#include "graph/passes/differentiate.hpp"
#include "graph/print.hpp"
#include "test/graph/building.hpp"
#include "test/graph/running.hpp"
#include "test/matchers.hpp"

namespace caffe::graph {
namespace {

constexpr int64_t kFloats = 1000;
constexpr int64_t kBytes = kFloats * sizeof(float);

class Placing : public testing::Test, public SmallGraph {
 protected:
  Footprint ShapeKnowledge(const std::vector<int>& surrendered = {},
                           const std::vector<int>& dropped = {}) const {
    return EstimateMemory(graph_, TunedContext(), surrendered, dropped);
  }

  // For the fused graph that gives `output` alone. Threads would make the peak vary.
  void ExpectThePeakOfAnArena(Value output) const {
    const SerialScope serial;
    Graph graph = graph_;
    graph.AddOutput(0, {output});
    graph = Fused(graph);
    const auto arena = std::make_shared<Arena>();
    const Context context = {Backend::kCpu, arena};
    RunGraph(graph, context, RandomFeed(graph, Layout::kChannelsLast));
    const auto measured = static_cast<double>(arena->peak_bytes());
    EXPECT_NEAR(EstimateMemory(graph, context, {}, {}).peak, measured, 0.05 * measured)
        << testing::PrintToString(StepNames(graph));
  }

  void ExpectThePeaksOfAnArenaBothWays(const Values& x, Value y) {
    ExpectThePeakOfAnArena(y);
    const Subgraph function = {0, graph_.node_count(), x, {y}};
    for (const Value gradient : Differentiate(&graph_, function, {Input(y.shape())})) {
      ExpectThePeakOfAnArena(gradient);
    }
  }
};

TEST_F(Placing, DropsEachValueAfterItsLastReader) {
  const Value first = Tanh(Input({2, 3}));
  AddOutputs({first + Relu(first)});
  const auto input = [](int /*value*/) { return std::string("x"); };
  const auto port = [](int /*port*/) { return std::string("y"); };
  const auto origin = [](Origin /*origin*/) { return std::string("layer"); };
  EXPECT_EQ(Print(graph_, {input, port, origin}, /*lifetimes=*/true),
            "%1: 2 x 3 = Tanh(x)  # layer\n"
            "%2: 2 x 3 = Relu(%1)  # layer\n"
            "%3: 2 x 3 = Add(%1, %2)  # layer; drops %1, %2\n"
            "y <- %3; drops %3\n");
}

TEST_F(Placing, HoldsTwoValuesOfALine) {
  Value x = Input({kFloats});
  for (int i = 0; i < 10; ++i) {
    x = Tanh(x);
  }
  AddOutputs({x});
  EXPECT_EQ(ShapeKnowledge().peak, 2 * kBytes);
  EXPECT_EQ(ShapeKnowledge().at_end, kBytes);
  EXPECT_EQ(ShapeKnowledge({}, {0}).at_end, 0);
  const auto arena = std::make_shared<Arena>();
  RunGraph(graph_, {Backend::kCpu, arena}, RandomFeed(graph_));
  EXPECT_NEAR(arena->peak_bytes(), 2 * kBytes, 2 * Allocator::kAlignment);
  EXPECT_EQ(arena->bytes_in_use(), 0U);
}

TEST_F(Placing, CountsNothingForAViewButKeepsItsMemory) {
  const Value x = Input({kFloats});
  const Value one = Slice(Tanh(x), 0, 0, 1);
  AddOutputs({one, Relu(x)});
  EXPECT_EQ(ShapeKnowledge().peak, 2 * kBytes);
  EXPECT_EQ(ShapeKnowledge().at_end, 2 * kBytes);
}

TEST_F(Placing, FreesSurrenderedInputs) {
  const Value x = Input({kFloats});
  const Value unread = Input({kFloats});
  AddOutputs({Relu(Tanh(x))});
  EXPECT_EQ(ShapeKnowledge({x.id()}).peak, kBytes);
  EXPECT_EQ(ShapeKnowledge({x.id(), unread.id()}).at_end, -kBytes);
}

TEST_F(Placing, CountsTheScratchSpaceOfConvolutions) {
  const Values x = {Input({2, 32, 20, 20}), Weight({48, 32, 3, 3})};
  ExpectThePeaksOfAnArenaBothWays(x, Conv(x[0], x[1], {}, Window(x[1], 1, 1)));
  ExpectThePeaksOfAnArenaBothWays(x, Conv(x[0], x[1], Weight({48}), Window(x[1], 2, 1)));
}

TEST_F(Placing, CountsTheScratchSpaceOfProducts) {
  const Values x = {Input({200, 40}), Weight({400, 40})};
  ExpectThePeaksOfAnArenaBothWays(x, Gemm(x[0], x[1], {}, true));
  ExpectThePeakOfAnArena(Gemm(x[0], x[1], Weight({400}), true));
  ExpectThePeakOfAnArena(Relu(Gemm(x[0], x[1], Weight({400}), true)));
}

TEST_F(Placing, CountsThePartsOfAConcatOnce) {
  const Value x = Input({2, 8, 40, 40});
  const Value weights = Weight({32, 8, 1, 1});
  ExpectThePeakOfAnArena(Concat({Convolved(x, weights), Relu(Convolved(x, weights))}, 1));
}

TEST_F(Placing, CountsNothingMoreForAnyActivationOfAConvolution) {
  ExpectThePeakOfAnArena(Swish(Convolved(Input({2, 8, 40, 40}), Weight({64, 8, 1, 1}))));
}

}  // namespace
}  // namespace caffe::graph
