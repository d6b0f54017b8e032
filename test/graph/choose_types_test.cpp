#include "graph/passes/choose_types.hpp"

#include "base/random.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/vision/pooling.hpp"
#include "test/graph/building.hpp"
#include "test/graph/running.hpp"
#include "test/kernels/thread_counts.hpp"
#include "test/matchers.hpp"

namespace caffe::graph {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// The parameter says whether the weights are in int8, or else rounded to bfloat16.
class ChoosingTypes : public testing::TestWithParam<bool>, public SmallGraph {
 protected:
  // Those of the narrowed graph, whose results must have the bits of the fused one.
  std::vector<std::string> NarrowedSteps(const Values& outputs) {
    AddOutputs(outputs);
    Context context = TunedContext();
    context.bfloat16 = !GetParam();
    Feed feed = RandomFeed(graph_, Layout::kChannelsLast);
    for (const auto& [weights, input] : steady_) {
      MakeSteady(input, &feed.at(weights));
    }
    const Graph fused = Fused(graph_);
    Graph narrowed = fused;
    ChooseTypes(context, steady_, &narrowed);
    OnEachThreadCount([&] {
      const Tensors want = RunGraph(fused, context, feed);
      const Tensors got = RunGraph(narrowed, context, feed);
      for (size_t port = 0; port < want.size(); ++port) {
        EXPECT_TRUE(Agree(got[port], want[port], 0, 0)) << "output " << port;
      }
    });
    return StepNames(narrowed);
  }

  Value Steady(const Shape& shape, float input_scale = 0.05F) {
    const Value weights = Weight(shape);
    steady_[weights.id()] =
        GetParam() ? kernels::Rounding{ElementType::kUint8, input_scale, 101} : kernels::Rounding();
    return weights;
  }

  Value Layer(Value x, int64_t outputs, int64_t kernel = 1, int64_t stride = 1,
              float input_scale = 0.05F) {
    const Value weights = Steady({outputs, x.size(1), kernel, kernel}, input_scale);
    return Conv(x, weights, Weight({outputs}), Window(weights, stride, kernel / 2));
  }

  static Value Halved(Value x) {
    const auto axis = [&](int index) {
      return kernels::PoolingAxis{x.size(index), (x.size(index) + 1) / 2, 3, 2, 1};
    };
    return MaxPool(x, {axis(2), axis(3)}).value;
  }

  const std::string to_ = GetParam() ? " to=uint8" : " to=bfloat16";
  const Value x_ = Input({2, 3, 9, 7});
  FrozenWeights steady_;
};

TEST_P(ChoosingTypes, RoundsInTheEpilogueOfTheProductBefore) {
  EXPECT_THAT(NarrowedSteps({Layer(Swish(Layer(x_, 24)), 5)}),
              ElementsAre("Conv epilogue=Swish" + to_, "Conv"));
}

TEST_P(ChoosingTypes, WritesAResidualBothWays) {
  const Value trunk = Relu(Layer(x_, 40));
  EXPECT_THAT(NarrowedSteps({trunk + Layer(trunk, 40)}),
              ElementsAre("Conv epilogue=Relu" + to_, "Conv epilogue=Identity"));
}

TEST_P(ChoosingTypes, KeepsValuesNarrowThroughConcatPoolingAndFlattening) {
  const Value joined = Concat({Relu(Layer(x_, 12)), Layer(x_, 68)}, 1);
  const Value features = Flatten(Halved(joined), 1);
  const auto steps = NarrowedSteps({Gemm(features, Steady({7, features.size(1)}), {}, true)});
  EXPECT_THAT(steps, Contains(HasSubstr(to_)).Times(2));
  EXPECT_THAT(steps, Contains("Concat axis=1 in place"));
  EXPECT_THAT(steps, testing::Not(Contains(HasSubstr("Narrow"))));
}

TEST_P(ChoosingTypes, RoundsOnceForProductsThatShareAnInput) {
  const Value tokens = Input({2, 5, 16});
  const auto project = [&] { return Gemm(Flatten(tokens, 2), Steady({9, 16}), {}, true); };
  const Value rows = Flatten(tokens, 2);
  const Value shown = Reshape(rows, tokens.shape());
  const auto again = [&] { return Gemm(Flatten(shown, 2), Steady({9, 16}), {}, true); };
  EXPECT_THAT(NarrowedSteps({again(), again(), project()}), Contains("Narrow" + to_).Times(2));
}

TEST_P(ChoosingTypes, ChangesNoBitOfRandomGraphs) {
  Random random(GetParam() ? 1 : 2);
  const auto below = [&](size_t count) { return static_cast<int64_t>(random.Next() % count); };
  Values outputs;
  for (int net = 0; net < 40; ++net) {
    Values values = {Layer(x_, 4 + 4 * below(10))};
    for (int step = 0; step < 7; ++step) {
      const Value x = values[values.size() - 1 - below(std::min<size_t>(values.size(), 3))];
      const int64_t kind = below(7);
      const float scale = below(4) == 0 ? 0.11F : 0.05F;
      const int64_t channels = below(4) == 0 ? 1 + below(30) : 4 + 4 * below(20);
      values.push_back(kind == 0   ? Halved(x)
                       : kind == 1 ? Concat({Layer(x, channels), Tanh(Layer(x, 8, 1, 1, scale))}, 1)
                       : kind == 2 ? Relu(x + Layer(x, x.size(1), 1, 1, scale))
                       : kind == 3
                           ? Concat({x, Layer(x, 4)}, 1)
                           : Relu(Layer(x, channels, 1 + 2 * below(2), 1 + below(2), scale)));
    }
    outputs.push_back(values.back());
    outputs.push_back(values[below(values.size())]);
  }
  EXPECT_THAT(NarrowedSteps(outputs), Contains(HasSubstr(to_)).Times(testing::Gt(40)));
}

INSTANTIATE_TEST_SUITE_P(Graphs, ChoosingTypes, testing::Bool(),
                         [](const auto& info) { return info.param ? "Int8" : "Bfloat16"; });

}  // namespace
}  // namespace caffe::graph
