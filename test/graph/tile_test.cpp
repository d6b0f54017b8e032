#include "graph/passes/tile.hpp"

#include "base/random.hpp"
#include "graph/ops/vision/pooling.hpp"
#include "graph/passes/choose_types.hpp"
#include "graph/passes/gates.hpp"
#include "graph/passes/narrow.hpp"
#include "test/graph/building.hpp"
#include "test/graph/running.hpp"
#include "test/kernels/thread_counts.hpp"
#include "test/matchers.hpp"

namespace caffe::graph {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::StartsWith;

// The parameter is the type that products round their factors to.
class Tiling : public testing::TestWithParam<ElementType>, public SmallGraph {
 protected:
  // Those of the tiled graph, whose results must have the bits of the graph without tiles, unless
  // the images are held in bfloat16.
  std::vector<std::string> TiledSteps(const Values& outputs, bool narrow_images = false) {
    AddOutputs(outputs);
    Context context = TunedContext();
    context.bfloat16 = GetParam() == ElementType::kBFloat16;
    const auto choose_types = [&](Graph* graph) {
      if (narrow_images) {
        StoreActivationsInBfloat16(
            context.backend, [](int /*port*/) { return false; }, graph);
      }
      ChooseTypes(context, steady_, graph);
    };
    Graph whole = Fused(graph_);
    Graph tiled = whole;
    choose_types(&whole);
    FuseGates(context, &tiled);
    choose_types(&tiled);
    RunInTiles(context, &tiled);
    const Feed feed = FeedWithWeights();
    const Tensors want = RunGraph(whole, context, feed);
    OnEachThreadCount([&] {
      const Tensors got = RunGraph(tiled, context, feed);
      for (size_t port = 0; port < want.size(); ++port) {
        EXPECT_TRUE(Agree(got[port], want[port], narrow_images ? 0.02 : 0, 0)) << "output " << port;
      }
    });
    return StepNames(tiled);
  }

  Value Layer(Value x, int64_t outputs, int64_t kernel = 1, int64_t stride = 1) {
    const Value weights = Weight({outputs, x.size(1), kernel, kernel});
    steady_[weights.id()] = GetParam() == ElementType::kUint8
                                ? kernels::Rounding{ElementType::kUint8, 0.05F, 101}
                                : kernels::Rounding();
    return Conv(x, weights, Weight({outputs}), Window(weights, stride, kernel / 2));
  }

  Value Depthwise(Value x, int64_t kernel = 3, int64_t stride = 1, int64_t pad = 1,
                  int64_t dilation = 1) {
    const Value weights = Weight({x.size(1), 1, kernel, kernel});
    return Conv(x, weights, Weight({x.size(1)}), Window(weights, stride, pad, dilation, x.size(1)));
  }

  // The last window may lie wholly outside.
  static Value Largest(Value x, int64_t kernel = 3, int64_t stride = 2, int64_t pad = 1) {
    const auto axis = [&](int index) {
      return kernels::PoolingAxis{x.size(index), x.size(index) / stride + 1, kernel, stride, pad};
    };
    return MaxPool(x, {axis(2), axis(3)}).value;
  }

  Value Gated(Value x) { return x * Sigmoid(Input({x.size(0), x.size(1), 1, 1})); }

  int64_t Below(int64_t count) { return static_cast<int64_t>(random_.Next() % count); }

  const Value x_ = Input({2, 8, 9, 7});

 private:
  Feed FeedWithWeights() const {
    Feed feed = RandomFeed(graph_, Layout::kChannelsLast);
    for (const auto& [weights, input] : steady_) {
      MakeSteady(input, &feed.at(weights));
    }
    return feed;
  }

  FrozenWeights steady_;
  Random random_{7};
};

TEST_P(Tiling, JoinsAnInvertedResidualInTwoSteps) {
  const Value expanded = Depthwise(Swish(Layer(x_, 48)));
  EXPECT_THAT(TiledSteps({x_ + Layer(Gated(Relu(expanded)), 8)}),
              testing::IsSupersetOf({StartsWith("ConvConv"), StartsWith("GatedConv")}));
}

TEST_P(Tiling, PoolsInTheTypeThatTheNextProductReads) {
  const auto steps = TiledSteps({Layer(Largest(Relu(Layer(Input({1, 3, 9, 7}), 20, 3))), 5)});
  EXPECT_THAT(steps, ElementsAre(StartsWith("ConvMaxPool"), "Conv"));
}

TEST_P(Tiling, LeavesWhatSomethingElseReads) {
  const Value expanded = Layer(x_, 16);
  const Value gated = Gated(Input({2, 16, 3, 3}));
  const Pooled pooled = MaxPool(Layer(x_, 16), {{9, 4, 2, 2, 0}, {7, 3, 2, 2, 0}});
  const Value residual = Input({2, 16, 9, 7}) + Layer(x_, 16);
  const auto steps = TiledSteps({expanded, Depthwise(expanded), gated, Layer(gated, 4),
                                 pooled.value, pooled.choice, Depthwise(residual)});
  EXPECT_THAT(steps, testing::Not(Contains(testing::ContainsRegex("ConvConv|ConvMax|Gated"))));
}

TEST_P(Tiling, HoldsAtAwkwardSizes) {
  Values outputs;
  for (int net = 0; net < 60; ++net) {
    const Value x = Input({1 + Below(5) / 3, 1 + Below(12), 7 + Below(20), 7 + Below(20)});
    const int64_t stride = 1 + Below(2);
    const Value dense = Layer(x, 16 + Below(net % 4 == 0 ? 300 : 60), 2 * stride - 1, stride);
    const Value first = net % 3 == 0 ? Swish(dense) : Relu(dense);
    const int64_t kernel = 1 + Below(7);
    const int64_t dilation = 1 + Below(4) / 3;
    const Value second = net % 2 == 0 ? Largest(first, kernel, 1 + Below(3), Below(kernel))
                                      : Depthwise(first, kernel, 1 + Below(3),
                                                  kernel * dilation / 2 + Below(2), dilation);
    outputs.push_back(Below(2) == 0 ? Layer(Relu(second), 3) : second);
  }
  EXPECT_THAT(TiledSteps(outputs), Contains(testing::ContainsRegex("ConvConv|ConvMax")).Times(60));
}

TEST_P(Tiling, SlidesDownLargeImagesAndSumsDeepProducts) {
  const auto steps = TiledSteps({Depthwise(Layer(Input({1, 4, 70, 150}), 40), 5, 1, 2),
                                 Largest(Layer(Input({1, 3, 9, 900}), 70)),
                                 Depthwise(Layer(Input({1, 1100, 7, 7}), 200))});
  EXPECT_THAT(steps, Contains(testing::ContainsRegex("ConvConv|ConvMax")).Times(3));
}

TEST_P(Tiling, GatesAtAwkwardSizes) {
  Values outputs;
  for (int net = 0; net < 24; ++net) {
    const int64_t channels =
        net % 4 == 0 ? 1 + Below(30) : 4 * (4 + Below(net % 4 == 1 ? 300 : 30));
    const Value x = Input({1 + Below(3), channels, 1 + Below(14), 2 + Below(14)});
    const Value projected = Layer(Gated(x), 1 + Below(150));
    outputs.push_back(net % 2 == 0 ? Layer(projected, 3) : projected);
  }
  EXPECT_THAT(TiledSteps(outputs), Contains(StartsWith("GatedConv")).Times(24));
}

TEST_P(Tiling, ReadsAndWritesImagesInBfloat16) {
  const Value expanded = Depthwise(Relu(Layer(Layer(x_, 12), 40)));
  const Value y = Layer(Largest(Layer(Layer(Gated(expanded), 20), 16)), 3);
  EXPECT_THAT(TiledSteps({y}, /*narrow_images=*/GetParam() == ElementType::kBFloat16),
              testing::IsSupersetOf(
                  {StartsWith("ConvConv"), StartsWith("GatedConv"), StartsWith("ConvMaxPool")}));
}

INSTANTIATE_TEST_SUITE_P(Graphs, Tiling,
                         testing::Values(ElementType::kFloat32, ElementType::kBFloat16,
                                         ElementType::kUint8),
                         [](const auto& info) { return NameOf(info.param); });

}  // namespace
}  // namespace caffe::graph
