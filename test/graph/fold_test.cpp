#include "graph/passes/fold.hpp"

#include "graph/ops/constant.hpp"
#include "graph/ops/shape.hpp"
#include "kernels/kernel_log.hpp"
#include "test/graph/building.hpp"
#include "test/graph/running.hpp"
#include "test/matchers.hpp"

namespace caffe::graph {
namespace {

using testing::ElementsAre;

class Folding : public testing::Test, public SmallGraph {
 protected:
  // The kernels that a run calls. Its result must be that of a program that folds nothing.
  std::vector<std::string> KernelsOfARun(Program* program, const Feed& feed) {
    const Tensor want = RunGraph(graph_, ReferenceContext(), feed)[0];
    kernels::KernelLog log;
    EXPECT_TRUE(Agree(RunProgram(program, ReferenceContext(), feed)[0], want, 0));
    return log.Take();
  }

  static void Change(Value weight, uint64_t version, Feed* feed) {
    (*feed)[weight.id()] = {UniformTensor(weight.type(), 100 + version), nullptr, version};
  }
};

TEST_F(Folding, ReadsPastIdentities) {
  const Value x = Input({3});
  const Value y = Tanh(StopGradient(Identity(x)));
  AddOutputs({Identity(y)});
  FoldIdentities(&graph_);
  const Schedule schedule = ScheduleOf(graph_);
  EXPECT_EQ(schedule.order.size(), 2U);
  EXPECT_EQ(schedule.OnlyReader(x.id()), graph_.producer(y.id()));
}

TEST_F(Folding, RunsAStepAgainOnlyWhenTheVersionOfOneOfItsWeightsChanges) {
  const Value a = Weight({6});
  const Value b = Weight({2, 3});
  const Value steady = Tanh(Reshape(a, {2, 3})) - b;
  AddOutputs({Input({2, 3}) * steady});
  Program program(graph_, Folded::kWeights);
  Feed feed = RandomFeed(graph_);
  Change(a, 1, &feed);
  Change(b, 2, &feed);
  EXPECT_THAT(KernelsOfARun(&program, feed), ElementsAre("Map", "Subtract", "Multiply"));
  EXPECT_THAT(KernelsOfARun(&program, feed), ElementsAre("Multiply"));
  Change(b, 3, &feed);
  EXPECT_THAT(KernelsOfARun(&program, feed), ElementsAre("Subtract", "Multiply"));
  Change(a, 4, &feed);
  EXPECT_THAT(KernelsOfARun(&program, feed), ElementsAre("Map", "Subtract", "Multiply"));
  EXPECT_THAT(KernelsOfARun(&program, feed), ElementsAre("Multiply"));
}

TEST_F(Folding, NoticesWeightsThatSwapVersions) {
  const Value a = Weight({3});
  const Value b = Weight({3});
  AddOutputs({a - b});
  Program program(graph_, Folded::kWeights);
  Feed feed;
  for (const uint64_t version : {1, 2}) {
    Change(a, version, &feed);
    Change(b, 3 - version, &feed);
    EXPECT_THAT(KernelsOfARun(&program, feed), ElementsAre("Subtract"));
  }
}

TEST_F(Folding, ComputesConstantsOnceAndOnlyIfAskedTo) {
  const Value x = Input({3});
  AddOutputs({x * Tanh(Full(x, {3}, 0.5))});
  const Feed feed = RandomFeed(graph_);
  Program folded(graph_, Folded::kWeights);
  Program unfolded(graph_, Folded::kNothing);
  KernelsOfARun(&folded, feed);
  KernelsOfARun(&unfolded, feed);
  EXPECT_THAT(KernelsOfARun(&folded, feed), ElementsAre("Multiply"));
  EXPECT_THAT(KernelsOfARun(&unfolded, feed), ElementsAre("Map", "Multiply"));
}

TEST_F(Folding, KeepsNoHandleOnAWeight) {
  const Value weight = Weight({6});
  AddOutputs({Tanh(Reshape(weight, {2, 3}))});
  const Feed feed = RandomFeed(graph_);
  Program program(graph_, Folded::kWeights);
  KernelsOfARun(&program, feed);
  EXPECT_EQ(feed.at(weight.id()).tensor.use_count(), 1);
}

}  // namespace
}  // namespace caffe::graph
