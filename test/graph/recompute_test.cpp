#include "graph/passes/recompute.hpp"

#include "graph/ops/shape.hpp"
#include "graph/passes/differentiate.hpp"
#include "graph/passes/fold.hpp"
#include "graph/passes/place.hpp"
#include "test/graph/building.hpp"
#include "test/graph/running.hpp"
#include "test/matchers.hpp"

namespace caffe::graph {
namespace {

constexpr int64_t kLarge = 2 * kSmallValue;

class Recomputing : public testing::Test, public SmallGraph {
 protected:
  // A layer of its own, whose result the backward pass needs.
  Value Layer(Value x) {
    graph_.set_origin({layers_, layers_});
    ++layers_;
    const Value y = Tanh(x);
    needed_.push_back(y.id());
    return y;
  }

  Value Layers(Value x, int count) {
    for (int i = 0; i < count; ++i) {
      x = Layer(x);
    }
    return x;
  }

  // From `kept`, the gradient of x.
  Graph Backward(Value x, Value y, const std::vector<int>& kept) const {
    Graph backward = graph_;
    backward.DeferAll();
    for (const int value : kept) {
      backward.set_given(value, true);
    }
    const Subgraph function = {0, graph_.node_count(), {x}, {y}};
    AddOutputs(Differentiate(&backward, function, {backward.value(x.id())}));
    return backward;
  }

  int layers_ = 0;
  std::vector<int> needed_;
};

TEST_F(Recomputing, HoldsLessThanHalfOfALongNetAndGivesTheSameBits) {
  const Value x = Input({kLarge});
  const Value y = Layers(x, 64);
  const std::vector<int> kept = ChooseCheckpoints(graph_, needed_);
  EXPECT_THAT(kept, testing::IsSubsetOf(needed_));
  EXPECT_THAT(kept, testing::Contains(y.id()));

  const Graph backward = Backward(x, y, kept);
  const size_t held =
      kept.size() + EstimateMemory(backward, ReferenceContext(), kept, {}).peak / x.type().bytes();
  EXPECT_LE(held, 16U);  // Twice the square root of the layers.
  EXPECT_THAT(StepNames(backward),
              testing::Contains("Tanh").Times(static_cast<int>(64 - kept.size())));

  Graph forward = graph_;
  AddOutputs(forward.values(Ids(needed_.begin(), needed_.end())));
  Feed feed = RandomFeed(forward);
  const Tensors results = RunGraph(forward, TunedContext(), feed);
  for (size_t i = 0; i < needed_.size(); ++i) {
    feed[needed_[i]].tensor = results[i];
  }
  EXPECT_TRUE(Agree(RunGraph(backward, TunedContext(), feed)[0],
                    RunGraph(Backward(x, y, needed_), TunedContext(), feed)[0], 0));
}

TEST_F(Recomputing, KeepsSmallValues) {
  Layers(Input({kSmallValue}), 30);
  EXPECT_EQ(ChooseCheckpoints(graph_, needed_), needed_);
}

TEST_F(Recomputing, KeepsAValueThatIsReadAcrossTheCutsEvenThroughAView) {
  const Value early = Layers(Input({kLarge}), 2);
  const Value view = Identity(early);
  EXPECT_EQ(WithoutViews(graph_, view.id()), early.id());
  Layer(Layers(early, 30) + view);
  const std::vector<int> kept = ChooseCheckpoints(graph_, needed_);
  EXPECT_THAT(kept, testing::Contains(early.id()));
  EXPECT_LT(kept.size(), needed_.size() / 2);
}

TEST_F(Recomputing, DoesNotCutWhereAValueCrossesThatTheBackwardPassDoesNotRead) {
  Value x = Input({kLarge});
  for (int i = 0; i < 30; ++i) {
    x = -Layer(x);
  }
  EXPECT_EQ(ChooseCheckpoints(graph_, needed_), needed_);
}

TEST_F(Recomputing, TakesAGraphWithNoNodes) {
  const std::vector<int> needed = {Input({kLarge}).id()};
  EXPECT_EQ(ChooseCheckpoints(graph_, needed), needed);
}

}  // namespace
}  // namespace caffe::graph
