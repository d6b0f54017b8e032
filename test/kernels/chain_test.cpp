// The tuned chain against its steps taken one by one, on random chains and layouts.
#include "kernels/chain.hpp"

#include <cmath>
#include <cstring>
#include <vector>

#include "base/arena.hpp"
#include "base/threads.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/epilogue.hpp"
#include "kernels/sampling.hpp"
#include "test/matchers.hpp"

namespace caffe::kernels {
namespace {

const Context kOnCpu = {Backend::kCpu, HeapAllocator()};

const Elementwise kFunctions[] = {
    Elementwise(),
    Elementwise(Elementwise::kAbs),
    Elementwise(Elementwise::kClip, -0.5, 1),
    Elementwise(Elementwise::kElu, 0.7),
    Elementwise(Elementwise::kExp, 0.3, 0.1),
    Elementwise(Elementwise::kLog, 0.3, 1.1, 1.7),
    Elementwise(Elementwise::kPower, 0.7, 0.3, 2),
    Elementwise(Elementwise::kPower, 0.7, 0.3, 3),
    Elementwise(Elementwise::kPower, 0.7, 1.3, -0.5),
    Elementwise(Elementwise::kRelu, 0.1),
    Elementwise(Elementwise::kRelu, -0.3),
    Elementwise(Elementwise::kSigmoid),
    Elementwise(Elementwise::kSoftplus),
    Elementwise(Elementwise::kStep, 0.2),
    Elementwise(Elementwise::kSwish, 1.3),
    Elementwise(Elementwise::kTanh),
    Elementwise(Elementwise::kGelu),
    Elementwise(Elementwise::kGeluTanh),
    Elementwise(Elementwise::kHardSwish),
    Elementwise(Elementwise::kMish),
    Elementwise(Elementwise::kFakeQuantize, 0.01, 120),
};

Tensor Drawn(const Shape& shape, Random* random, Layout layout = Layout::kPlain) {
  return SampleUniform(ReferenceContext(), shape, ElementType::kFloat32, -2, 2, random->Fork())
      .Clone(layout);
}

Shape RandomShape(Random* random) {
  constexpr int64_t kSizes[] = {1, 2, 3, 5, 7, 16, 19, 64, 100, 700, 1500};
  Shape shape;
  for (int64_t axes = random->Below(6); axes > 0; --axes) {
    const int64_t size = kSizes[random->Below(std::size(kSizes))];
    shape.Append(shape.count() * size <= 40000 ? size : 1);
  }
  return shape;
}

// Of `shape`, at some strides.
Tensor RandomView(const Shape& shape, Random* random) {
  const Layout layout = random->Below(2) == 0 ? Layout::kPlain : Layout::kChannelsLast;
  if (shape.rank() == 0) {
    return Drawn(shape, random);
  }
  const auto axis = static_cast<int>(random->Below(shape.rank()));
  const int64_t size = shape[axis];
  switch (random->Below(8)) {
    case 0:
      return Drawn(shape.With(axis, size + 3), random, layout).Slice(axis, 2, size);
    case 1:
      return Drawn(shape.With(axis, 2 * size), random, layout).Every(axis, 2 * size - 1, -2, size);
    case 2:
      return Drawn(shape.With(axis, 1), random, layout).Broadcast(shape);
    case 3:
      return Drawn(shape, random).SwapAxes(0, axis).Clone().SwapAxes(0, axis);
    default:
      return Drawn(shape, random, layout);
  }
}

// One that broadcasts to `shape`.
Shape RandomPartOf(Shape shape, Random* random) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    shape[axis] = random->Below(2) == 0 ? 1 : shape[axis];
  }
  return random->Below(2) == 0 ? shape.Trimmed() : shape;
}

// The first input has the full shape, and so has one operand of each step.
Chain RandomChain(int inputs, int64_t links, Random* random) {
  Chain chain;
  for (int next = inputs; next < inputs + links; ++next) {
    const ChainStep step = {static_cast<ChainStep::Kind>(random->Below(7)),
                            kFunctions[random->Below(std::size(kFunctions))], 0.3};
    const auto full = [&] {
      const auto link = static_cast<int>(random->Below(next - inputs + 1));
      return link == 0 ? 0 : inputs + link - 1;
    };
    Chain::Link link = {step, full(), static_cast<int>(random->Below(next))};
    if (step.kind == ChainStep::kScale || step.kind == ChainStep::kMap) {
      link.b = link.a;
    } else if (random->Below(2) == 0) {
      std::swap(link.a, link.b);
    }
    chain.links.push_back(link);
    if (next == inputs + links - 1 || random->Below(3) == 0) {
      chain.results.push_back(next);
    }
  }
  return chain;
}

// Any NaN is as good as another.
testing::AssertionResult HasTheBitsOf(const Tensor& got, const Tensor& want) {
  if (got.shape() != want.shape()) {
    return testing::AssertionFailure() << "shape " << got.shape() << ", not " << want.shape();
  }
  const Tensor plain_got = got.Clone();
  const Tensor plain_want = want.Clone();
  const float* const a = plain_got.data<float>();
  const float* const b = plain_want.data<float>();
  for (int64_t i = 0, count = got.count(); i < count; ++i) {
    if (std::memcmp(a + i, b + i, sizeof(float)) != 0 && !(std::isnan(a[i]) && std::isnan(b[i]))) {
      return testing::AssertionFailure() << "element " << i << " is " << a[i] << ", not " << b[i];
    }
  }
  return testing::AssertionSuccess();
}

// The steps get plain copies, so that they share none of the chain's handling of strides.
void ExpectTheBitsOfItsSteps(const Chain& chain, const std::vector<Tensor>& inputs) {
  std::vector<Tensor> copies;
  for (const Tensor& input : inputs) {
    copies.push_back(input.Broadcast(inputs[0].shape()).Clone());
  }
  const std::vector<Tensor> want = RunChain.Reference(kOnCpu, chain, copies);
  const std::vector<Tensor> got = RunChain(kOnCpu, chain, inputs);
  ASSERT_EQ(got.size(), want.size());
  for (size_t i = 0; i < got.size(); ++i) {
    EXPECT_TRUE(HasTheBitsOf(got[i], want[i])) << "result " << i;
  }
}

TEST(RunChain, GivesTheBitsOfItsStepsOnRandomChainsAndLayouts) {
  const int threads = ThreadCount();
  for (uint64_t seed = 0; seed < 600; ++seed) {
    Random random(seed);
    const Shape shape = RandomShape(&random);
    SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << shape);
    SetThreadCount(seed % 4 == 0 ? 3 : 1);
    std::vector<Tensor> inputs = {RandomView(shape, &random)};
    for (int64_t more = random.Below(5); more > 0; --more) {
      const Shape part = random.Below(3) == 0 ? shape : RandomPartOf(shape, &random);
      inputs.push_back(RandomView(part, &random));
    }
    ExpectTheBitsOfItsSteps(RandomChain(inputs.size(), 1 + random.Below(12), &random), inputs);
  }
  SetThreadCount(threads);
}

TEST(RunChain, HasEachFunctionAndDerivativeOfTheReference) {
  Random random(1);
  const Tensor x = Scaled(kOnCpu, Drawn({3, 5, 7}, &random, Layout::kChannelsLast), 0.8);
  const Tensor dy = Drawn(x.shape(), &random);
  for (const Elementwise& f : kFunctions) {
    const Chain chain = {{{{ChainStep::kMap, f}, 0, 0},
                          {{ChainStep::kMapGradient, f}, f.DerivativeUsesOutput() ? 2 : 0, 1}},
                         {2, 3}};
    const std::vector<Tensor> got = RunChain(kOnCpu, chain, {x, dy});
    const std::vector<Tensor> want = RunChain(ReferenceContext(), chain, {x, dy});
    EXPECT_TRUE(Agree(got[0], want[0], 1e-5)) << "kind " << f.kind;
    EXPECT_TRUE(Agree(got[1], want[1], 1e-5)) << "kind " << f.kind;
  }
}

TEST(RunChain, TakesMoreInputsThanTheCacheHolds) {
  constexpr int kInputs = 150;
  Random random(2);
  std::vector<Tensor> inputs = {Drawn({2, 3, 70}, &random)};
  Chain chain = {{}, {2 * kInputs - 2}};
  for (int i = 1; i < kInputs; ++i) {
    inputs.push_back(Drawn({3, 1}, &random));
    chain.links.push_back({{ChainStep::kAdd}, i == 1 ? 0 : kInputs + i - 2, i});
  }
  ExpectTheBitsOfItsSteps(chain, inputs);
}

TEST(RunChain, KeepsTheLayoutOfItsFullSizedInputsAndAllocatesOnlyItsResults) {
  const Chain gated = {{{{ChainStep::kMultiply}, 0, 1}, {{ChainStep::kAdd}, 2, 0}}, {3}};
  Random random(3);
  const Shape shape = {2, 6, 20, 30};
  const Tensor gate = Drawn({2, 6, 1, 1}, &random).Broadcast(shape);
  for (const Layout layout : {Layout::kPlain, Layout::kChannelsLast}) {
    const auto arena = std::make_shared<Arena>();
    const Tensor y =
        RunChain({Backend::kCpu, arena}, gated, {gate, Drawn(shape, &random, layout)})[0];
    EXPECT_TRUE(y.Is(layout));
    EXPECT_EQ(arena->peak_bytes(), arena->bytes_in_use());
  }
}

TEST(RunChain, TakesEmptyTensorsAndRefusesShapesThatDoNotBroadcast) {
  const Chain sum = {{{{ChainStep::kAdd}, 0, 1}}, {2}};
  Random random(4);
  const Tensor row = Drawn({3}, &random);
  EXPECT_EQ(RunChain(kOnCpu, sum, {Drawn({0, 3}, &random), row})[0].shape(), Shape({0, 3}));
  const auto misfit = [&] { RunChain(kOnCpu, sum, {Drawn({4}, &random), row}); };
  EXPECT_THAT(misfit, FailsWith("do not broadcast"));
}

TEST(ApplyEpilogue, IsOneKernelWithAnyOfItsSteps) {
  Random random(5);
  const Tensor x = Drawn({2, 5, 3, 4}, &random, Layout::kChannelsLast);
  for (int steps = 0; steps < 16; ++steps) {
    Epilogue epilogue;
    Tensor want = x;
    if ((steps & 1) != 0) {
      epilogue.affine.scale = Drawn({5}, &random);
      want = Multiply(kOnCpu, want, epilogue.affine.scale.Reshape({5, 1, 1}));
    }
    if ((steps & 2) != 0) {
      epilogue.affine.shift = Drawn({5}, &random);
      want = Add(kOnCpu, want, epilogue.affine.shift.Reshape({5, 1, 1}));
    }
    if ((steps & 4) != 0) {
      epilogue.addend = Drawn(x.shape(), &random);
      want = Add(kOnCpu, want, epilogue.addend);
    }
    if ((steps & 8) != 0) {
      epilogue.activation = Elementwise(Elementwise::kSwish, 1);
      want = Map(kOnCpu, epilogue.activation, want);
    }
    KernelLog log;
    EXPECT_TRUE(HasTheBitsOf(ApplyEpilogue(kOnCpu, epilogue, x), want)) << steps;
    EXPECT_EQ(log.Take().size(), steps == 0 ? 0U : 1U) << steps;
  }
}

}  // namespace
}  // namespace caffe::kernels
