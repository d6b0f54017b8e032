// What the rows cannot show: they check each rule against finite differences.
#include "graph/passes/differentiate.hpp"

#include "graph/ops/shape.hpp"
#include "graph/passes/schedule.hpp"
#include "test/graph/building.hpp"
#include "test/graph/running.hpp"
#include "test/matchers.hpp"

namespace caffe::graph {
namespace {

class Differentiating : public testing::Test, public SmallGraph {
 protected:
  Values Gradients(const Values& x, Value y, const Substitutions& substitutions = {}) {
    const Subgraph function = {0, graph_.node_count(), x, {y}};
    return Differentiate(&graph_, function, {Input(y.shape())}, substitutions);
  }
};

TEST_F(Differentiating, GivesNoGradientWhereNoneFlows) {
  const Values x = {Input({3}), Input({3}), Input({3})};
  const Values gradients = Gradients(x, x[0] * StopGradient(x[1]));
  EXPECT_TRUE(gradients[0].defined());
  EXPECT_FALSE(gradients[1].defined());
  EXPECT_FALSE(gradients[2].defined());
}

TEST_F(Differentiating, NeedsARuleOnlyOnTheWayToAnInput) {
  const Value images = Input({2, 3});
  const Value factors = Input({3});
  const Value y = ChannelMoments(images).mean * factors;
  EXPECT_TRUE(Gradients({factors}, y)[0].defined());
  EXPECT_THAT([&] { Gradients({images}, y); }, FailsWith("ChannelMoments has no gradient"));
}

TEST_F(Differentiating, ReadsASubstituteAlsoThroughViews) {
  const Value x = Input({2, 3});
  const Value weights = Weight({6});
  const Value later_weights = Weight({6});
  AddOutputs(Gradients({x}, x * Reshape(weights, {2, 3}), {{weights, later_weights}}));
  const Schedule schedule = ScheduleOf(graph_);
  EXPECT_TRUE(schedule.readers[weights.id()].empty());
  EXPECT_FALSE(schedule.readers[later_weights.id()].empty());
}

}  // namespace
}  // namespace caffe::graph
