#include "graph/passes/schedule.hpp"

#include "graph/ops/shape.hpp"
#include "test/graph/building.hpp"
#include "test/graph/running.hpp"
#include "test/matchers.hpp"

namespace caffe::graph {
namespace {

using testing::ElementsAre;

class Scheduling : public testing::Test, public SmallGraph {};

TEST_F(Scheduling, RunsOnlyWhatAnOutputNeedsInTheOrderItWasAdded) {
  const Value x = Input({3});
  const Value first = Tanh(x);
  Swish(first);
  const Value second = Relu(x);
  AddOutputs({second + first});
  EXPECT_THAT(StepNames(graph_), ElementsAre("Tanh", "Relu", "Add"));
}

TEST_F(Scheduling, DeliversEachOutputAsEarlyAsItCan) {
  const Value x = Input({3});
  const Value first = Tanh(x);  // Node 0.
  const Value second = Relu(first);
  AddOutputs({second, first, x});  // Nodes 2, 3 and 4.
  EXPECT_THAT(ScheduleOf(graph_).order, ElementsAre(4, 0, 3, 1, 2));
}

TEST_F(Scheduling, StopsAtGivenValues) {
  const Value given = Tanh(Input({3}));
  AddOutputs({Relu(given)});
  graph_.set_given(given.id(), true);
  EXPECT_THAT(StepNames(graph_), ElementsAre("Relu"));
  const Program program(graph_, Folded::kNothing);
  ASSERT_EQ(program.inputs().size(), 1U);
  EXPECT_EQ(program.inputs()[0].value, given.id());
}

TEST_F(Scheduling, KeepsAGivenOutputOfANodeThatRunsForAnother) {
  const Values parts = Split(Input({4}), 0, {2, 2});
  AddOutputs(parts);
  graph_.set_given(parts[0].id(), true);
  const Feed feed = RandomFeed(graph_);
  const Tensors results = RunGraph(graph_, ReferenceContext(), feed);
  EXPECT_TRUE(Agree(results[0], feed.at(parts[0].id()).tensor, 0));
  EXPECT_TRUE(Agree(results[1], feed.at(0).tensor.Slice(0, 2, 2), 0));
}

TEST_F(Scheduling, RunsADeferredNodeJustBeforeItsFirstReader) {
  const Value x = Input({3});
  const Value deferred = Tanh(x);
  graph_.DeferAll();
  AddOutputs({Sigmoid(Relu(x)) * deferred});
  EXPECT_THAT(StepNames(graph_), ElementsAre("Relu", "Sigmoid", "Tanh", "Mul"));
}

TEST_F(Scheduling, CountsAReaderOnceForEachInput) {
  const Value x = Input({3});
  const Value square = x * x;
  Relu(square);  // It never runs.
  AddOutputs({Tanh(square)});
  const Schedule schedule = ScheduleOf(graph_);
  EXPECT_EQ(schedule.OnlyReader(x.id()), -1);
  EXPECT_EQ(schedule.OnlyReader(square.id()), 2);
}

TEST_F(Scheduling, TakesAVeryDeepGraph) {
  Value x = Input({1});
  for (int i = 0; i < 50000; ++i) {
    x = Identity(x);
  }
  AddOutputs({x});
  EXPECT_EQ(ScheduleOf(graph_).order.size(), 50001U);
}

}  // namespace
}  // namespace caffe::graph
