// Each algorithm for convolutions and matrix products against the reference in double, at sizes
// that cross its block boundaries, and on several numbers of threads.
#include <string>
#include <tuple>
#include <vector>

#include <fmt/format.h>

#include "kernels/arithmetic.hpp"
#include "kernels/convolution.hpp"
#include "kernels/gemm.hpp"
#include "kernels/sampling.hpp"
#include "test/kernels/poisoned_heap.hpp"
#include "test/kernels/thread_counts.hpp"
#include "test/matchers.hpp"

namespace caffe::kernels {
namespace {

const Context kTuned = {Backend::kCpu, std::make_shared<PoisonedHeap>()};
const Context kBfloat16 = {Backend::kCpu, std::make_shared<PoisonedHeap>(), true};
const Context kReference = {Backend::kReference, HeapAllocator()};
constexpr double kTolerance = 5e-5;

Tensor FineNoise(const Shape& shape, uint64_t seed) {
  return SampleUniform(kReference, shape, ElementType::kFloat32, -1, 1, Random(seed));
}

Tensor Rounded(const Tensor& x) { return x.To(ElementType::kBFloat16).To(ElementType::kFloat32); }

// Of numbers that bfloat16 holds, so that one tolerance serves both precisions.
Tensor Noise(const Shape& shape, uint64_t seed) { return Rounded(FineNoise(shape, seed)); }

Tensor Exact(const Tensor& x) { return x.To(ElementType::kFloat64); }

struct ConvolutionCase {
  std::string name;
  Shape x;
  int64_t outputs;
  int64_t kernel;
  int64_t stride;
  int64_t pad;
  int64_t dilation = 1;
  int64_t groups = 1;
};

const ConvolutionCase kConvolutions[] = {
    {"Pointwise", {3, 301, 17, 19}, 139, 1, 1, 0},
    {"PointwiseInRuns", {5, 520, 9, 8}, 200, 1, 1, 0},
    {"StridedInRuns", {5, 72, 11, 9}, 56, 3, 2, 1},
    {"NoSpatialAxes", {3, 301}, 37, 1, 1, 0},
    {"OneLongRow", {1, 140001}, 7, 1, 1, 0},
    {"TwoLongRows", {2, 140001}, 3, 1, 1, 0},
    {"OneFilter", {1, 300, 5, 5}, 1, 1, 1, 0},
    {"PointwiseStrided", {2, 37, 15, 14}, 21, 1, 2, 0},
    {"PointwisePadded", {2, 9, 5, 4}, 3, 1, 2, 2},
    {"FirstLayer", {2, 3, 47, 41}, 35, 7, 2, 3},
    {"Gray", {9, 1, 28, 28}, 20, 5, 1, 0},
    {"Strided", {2, 45, 15, 16}, 33, 3, 2, 1},
    {"StridedAndDilated", {2, 18, 19, 17}, 7, 3, 2, 3, 3},
    {"StrideAndDilationShareAFactor", {1, 5, 23, 21}, 9, 3, 4, 1, 2},
    {"Large", {1, 21, 11, 13}, 19, 7, 1, 3},
    {"MostlyPadding", {13, 520, 2, 2}, 516, 3, 1, 1},
    {"TapsThatReadOnlyPadding", {25, 132, 1, 2}, 136, 3, 1, 1},
    {"MuchPaddingStrided", {12, 260, 4, 3}, 140, 3, 2, 1},
    {"MuchPaddingDilatedInGroups", {14, 264, 9, 8}, 260, 3, 1, 6, 6, 2},
    {"PlacesThatReadOnlyPadding", {70, 128, 2, 2}, 9, 1, 1, 1},
    {"Volume", {2, 6, 5, 7, 6}, 17, 3, 2, 1},
    {"Grouped", {2, 60, 9, 9}, 51, 3, 2, 1, 1, 3},
    {"NarrowGroups", {2, 24, 9, 9}, 16, 3, 1, 1, 1, 8},
    {"NarrowGroupsOfManyPixels", {6, 4, 90, 90}, 4, 1, 1, 0, 1, 2},
    {"ManyGroupsOfFour", {5, 128, 9, 10}, 128, 3, 1, 1, 1, 32},
    {"ManyDeepGroups", {1, 256, 7, 8}, 200, 3, 2, 1, 1, 4},
    {"PrimeNumberOfGroups", {2, 42, 8, 7}, 21, 3, 1, 1, 1, 7},
    {"DepthMultiplier", {2, 24, 9, 9}, 48, 3, 2, 1, 1, 24},
    {"DepthwiseVolume", {2, 20, 4, 5, 6}, 20, 3, 1, 1, 1, 20},
    {"DepthwiseLine", {3, 37, 45}, 37, 9, 2, 4, 1, 37},
    {"DepthwiseOfFive", {2, 137, 11, 19}, 137, 5, 1, 2, 1, 137},
    {"DepthwiseOfFiveStrided", {2, 72, 12, 35}, 72, 5, 2, 2, 1, 72},
    {"DepthwiseOfSeven", {1, 33, 9, 10}, 33, 7, 1, 3, 1, 33},
    {"DepthwiseWithMuchPadding", {1, 17, 4, 3}, 17, 3, 1, 11, 1, 17},
    {"WinogradWithFewTiles", {1, 150, 13, 14}, 77, 3, 1, 1},
    {"WinogradWithFewerTilesThanThreads", {1, 64, 12, 12}, 2, 3, 1, 1},
    {"WinogradWithSharedWeights", {3, 67, 53, 57}, 35, 3, 1, 1},
    {"WinogradWithNoPadding", {2, 40, 23, 18}, 100, 3, 1, 0},
    {"WinogradWithMuchPadding", {2, 33, 14, 15}, 49, 3, 1, 4},
    {"WinogradOfFive", {3, 41, 22, 19}, 52, 5, 1, 2},
    {"WinogradInGroups", {2, 70, 17, 17}, 66, 3, 1, 1, 1, 2},
    {"Depthwise", {3, 77, 15, 29}, 77, 3, 1, 1, 1, 77},
    {"DepthwiseStrided", {2, 40, 21, 22}, 40, 3, 2, 1, 1, 40},
    {"DepthwiseLarge", {2, 21, 9, 31}, 21, 7, 3, 6, 2, 21},
    {"DepthwiseOfOnePixel", {2, 13, 1, 1}, 13, 5, 1, 2, 1, 13},
};

// Awkward in every size, and small.
ConvolutionCase RandomConvolution(uint64_t seed) {
  Random random(seed);
  const auto from = [&](int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random.Next() % (high - low + 1));
  };
  const int64_t groups = from(0, 3) == 0 ? from(2, 40) : 1;
  const int64_t most = groups == 1 ? 90 : from(0, 1) == 0 ? 1 : 160 / groups;
  const int64_t kernel = from(1, 5);
  return {fmt::format("Random{}", seed),
          {from(1, 5), groups * from(1, most), from(kernel, 13), from(kernel, 13)},
          groups * from(1, most),
          kernel,
          from(1, 2),
          from(0, 2),
          1,
          groups};
}

std::vector<ConvolutionCase> AllConvolutions() {
  std::vector<ConvolutionCase> cases(std::begin(kConvolutions), std::end(kConvolutions));
  for (uint64_t seed = 0; seed < 24; ++seed) {
    cases.push_back(RandomConvolution(seed));
  }
  return cases;
}

class Convolutions : public testing::TestWithParam<ConvolutionCase> {
 protected:
  static Shape EachAxis(int64_t size) { return Shape::Filled(GetParam().x.rank() - 2, size); }

  Tensor Forward(const Context& context, const Filters& filters, const Elementwise& activation) {
    const auto typed = [&](const Tensor& x) {
      return context.backend == Backend::kReference ? Exact(x) : x;
    };
    const Tensor weights = filters.weights.defined() ? typed(filters.weights) : Tensor();
    return Convolve(context, geometry_, typed(x_),
                    {weights, typed(filters.bias), filters.prepared, filters.steady},
                    {{typed(scale_), {}}, activation, typed(addend_), {}});
  }

  const ConvolutionCase& case_ = GetParam();
  const ConvolutionGeometry geometry_ = {EachAxis(case_.kernel), EachAxis(case_.stride),
                                         EachAxis(case_.pad), EachAxis(case_.dilation),
                                         case_.groups};
  const Shape y_shape_ =
      Shape{case_.x[0], case_.outputs}.Append(geometry_.OutputSize(case_.x.Sub(2)));
  const Tensor x_ = Noise(case_.x, 1);
  const Tensor w_ =
      Noise(Shape{case_.outputs, case_.x[1] / case_.groups}.Append(geometry_.kernel), 2);
  const Tensor bias_ = Noise({case_.outputs}, 3);
  const Tensor scale_ = Noise({case_.outputs}, 4);
  const Tensor addend_ = Noise(y_shape_, 5);
};

TEST_P(Convolutions, AgreeWithTheReferenceInAllThreePasses) {
  // A slice, as the gradient of a concatenation is.
  const Tensor dy = Noise(y_shape_.With(1, case_.outputs + 3), 6)
                        .Clone(Layout::kChannelsLast)
                        .Slice(1, 2, case_.outputs);
  const Elementwise relu(Elementwise::kRelu, 0.1);
  const Tensor y = Forward(kReference, {w_, bias_}, relu);
  const Tensor dx = ConvolveInputGradient(kReference, geometry_, Exact(dy), Exact(w_), case_.x, {});
  const Tensor dw = ConvolveWeightGradient(kReference, geometry_, Exact(x_), Exact(dy));
  OnEachThreadCount([&] {
    for (const Context& context : {kTuned, kBfloat16}) {
      SCOPED_TRACE(context.bfloat16 ? "bf16" : "float32");
      EXPECT_TRUE(Agree(Forward(context, {w_, bias_}, relu), y, kTolerance));
      EXPECT_TRUE(
          Agree(ConvolveInputGradient(context, geometry_, dy, w_, case_.x, {}), dx, kTolerance));
      EXPECT_TRUE(Agree(ConvolveWeightGradient(context, geometry_, x_, dy), dw, kTolerance));
    }
  });
}

TEST_P(Convolutions, GiveTheSameBitsFromPreparedWeights) {
  const auto prepared = PrepareFilters(kTuned, geometry_, w_);
  EXPECT_EQ(prepared->Restore().ToVector<float>(), w_.ToVector<float>());
  const Elementwise relu6(Elementwise::kClip, 0, 6);
  const Tensor want = Forward(kReference, {w_, bias_}, relu6);
  OnEachThreadCount([&] {
    const Tensor y = Forward(kTuned, {Tensor(), bias_, prepared}, relu6);
    EXPECT_TRUE(Agree(y, want, 10 * kTolerance));  // Relative to 6, not to the largest sum.
    EXPECT_EQ(y.ToVector<float>(), Forward(kTuned, {w_, bias_}, relu6).ToVector<float>());
  });
}

TEST_P(Convolutions, AgreeWithTheReferenceInInt8) {
  Quantization scales = {std::vector<float>(case_.outputs, 1.0F / 127), {}, 0};
  scales.scales[0] *= 2;
  // Some of the input lies outside this range, at both ends.
  const Quantization input = {{0.007F}, {131}, 0};
  const auto plain =
      std::make_shared<QuantizedWeights>(w_.Quantize(ElementType::kInt8, scales), input);
  const auto packed = PrepareIntegers(kTuned, *plain, case_.groups);
  EXPECT_EQ(packed->Restore().ToVector<float>(), plain->Restore().ToVector<float>());
  const Tensor want = Forward(kReference, {Tensor(), bias_, plain}, Elementwise());
  EXPECT_TRUE(Agree(Forward(kTuned, {Tensor(), bias_, plain}, Elementwise()), want, kTolerance));
  OnEachThreadCount([&] {
    EXPECT_TRUE(Agree(Forward(kTuned, {Tensor(), bias_, packed}, Elementwise()), want, kTolerance));
  });
}

TEST_P(Convolutions, GiveTheSameBitsFromPreparedWeightsInBfloat16) {
  const Tensor weights = FineNoise(w_.shape(), 2);
  const auto prepared = PrepareFilters(kBfloat16, geometry_, weights);
  EXPECT_EQ(prepared->Restore().ToVector<float>(), weights.ToVector<float>());
  const Elementwise swish(Elementwise::kSwish, 1);
  const Tensor want = Forward(kReference, {w_, bias_}, swish);
  OnEachThreadCount([&] {
    EXPECT_TRUE(Agree(Forward(kBfloat16, {w_, bias_, nullptr, true}, swish), want, kTolerance));
    EXPECT_EQ(Forward(kBfloat16, {Tensor(), bias_, prepared, true}, swish).ToVector<float>(),
              Forward(kBfloat16, {weights, bias_, nullptr, true}, swish).ToVector<float>());
  });
}

TEST_P(Convolutions, TakeImagesThatAreHeldInBfloat16) {
  const auto narrow = [](const Tensor& x) {
    return StoredAs(kReference, x.Clone(Layout::kChannelsLast), ElementType::kBFloat16);
  };
  const Tensor dy = Noise(y_shape_, 6);
  const Tensor other = Noise(case_.x, 7);
  const Elementwise relu(Elementwise::kRelu);
  const Tensor y =
      Convolve(kReference, geometry_, Exact(x_), {Exact(w_), {}}, {{}, relu, Exact(addend_), {}});
  const Tensor dx = ConvolveInputGradient(kReference, geometry_, Exact(dy), Exact(w_), case_.x,
                                          {{}, relu, Exact(other), {}});
  const Tensor dw = ConvolveWeightGradient(kReference, geometry_, Exact(x_), Exact(dy));
  OnEachThreadCount([&] {
    EXPECT_TRUE(
        Agree(Convolve(kBfloat16, geometry_, narrow(x_), {w_, {}}, {{}, relu, narrow(addend_), {}}),
              y, kTolerance));
    EXPECT_TRUE(Agree(ConvolveInputGradient(kBfloat16, geometry_, narrow(dy), w_, case_.x,
                                            {{}, relu, narrow(other), {}}),
                      dx, kTolerance));
    EXPECT_TRUE(Agree(ConvolveWeightGradient(kBfloat16, geometry_, narrow(x_), narrow(dy)), dw,
                      kTolerance));
    EXPECT_TRUE(
        Agree(ConvolveWeightGradient(kBfloat16, geometry_, x_, narrow(dy)), dw, kTolerance));
  });
}

TEST_P(Convolutions, RoundTheirResultsAsTheyStoreThem) {
  for (const Rounding& rounding :
       {Rounding{ElementType::kBFloat16}, Rounding{ElementType::kUint8, 0.1F, 77}}) {
    const auto empty = [&] { return kTuned.Empty(y_shape_, rounding.type, Layout::kChannelsLast); };
    OnEachThreadCount([&] {
      Epilogue epilogue = {{scale_, {}}, Elementwise(), addend_, {}};
      const Tensor want = empty();
      RoundInto(kReference, Convolve(kTuned, geometry_, x_, {w_, bias_}, epilogue), rounding, want);
      epilogue.rounding = rounding;
      EXPECT_EQ(Convolve(kTuned, geometry_, x_, {w_, bias_}, epilogue).ToVector<float>(),
                want.ToVector<float>());
      epilogue.rounded_copy = empty();
      Convolve(kTuned, geometry_, x_, {w_, bias_}, epilogue);
      EXPECT_EQ(epilogue.rounded_copy.ToVector<float>(), want.ToVector<float>());
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, Convolutions, testing::ValuesIn(AllConvolutions()),
                         [](const auto& info) { return info.param.name; });

TEST(MatMul, AgreesWithTheReferenceWhicheverOperandsAreTransposed) {
  const auto matrix = [](int64_t rows, int64_t columns, bool transposed) {
    return transposed ? Noise({columns, rows}, 1).Transposed() : Noise({rows, columns}, 2);
  };
  for (const auto& [m, n, k] : {std::tuple(1, 1, 1),
                                {1, 203, 517},
                                {7, 1100, 131},
                                {801, 3, 65},
                                {50, 37, 5003},
                                {67, 300, 263},
                                {790, 45, 1}}) {
    for (int transposed = 0; transposed < 4; ++transposed) {
      SCOPED_TRACE(testing::Message() << m << " x " << n << " x " << k << ", case " << transposed);
      const Tensor a = matrix(m, k, transposed % 2 == 1);
      const Tensor b = matrix(k, n, transposed / 2 == 1);
      const Tensor want = MatMul(kReference, Exact(a), Exact(b));
      OnEachThreadCount([&] {
        EXPECT_TRUE(Agree(MatMul(kTuned, a, b), want, kTolerance));
        EXPECT_TRUE(Agree(MatMul(kBfloat16, a, b), want, kTolerance));
      });
    }
  }
}

TEST(Gemm, AgreesWithTheReferenceAndKeepsItsBitsOncePrepared) {
  for (const auto& [m, n, k] :
       {std::tuple(1, 2503, 517), {1, 5, 40001}, {7, 1100, 131}, {67, 300, 763}, {201, 3, 2}}) {
    for (const Tensor& weights : {Noise({n, k}, 1), Noise({k, n}, 1).Transposed()}) {
      SCOPED_TRACE(testing::Message()
                   << m << " x " << n << " x " << k << ", strides " << weights.strides());
      const Tensor x = Noise({m, k}, 2);
      const Tensor bias = Noise({n}, 3);
      const Tensor addend = Noise({m, n}, 4);
      const Elementwise gelu(Elementwise::kGelu);
      const Tensor want =
          Gemm(kReference, Exact(x), {Exact(weights), Exact(bias)}, {{}, gelu, Exact(addend), {}});
      OnEachThreadCount([&, rows = m] {
        for (const Context& context : {kTuned, kBfloat16}) {
          const auto run = [&](std::shared_ptr<const PreparedWeights> prepared) {
            return Gemm(context, x, {weights, bias, std::move(prepared), true},
                        {{}, gelu, addend, {}});
          };
          EXPECT_TRUE(Agree(run(nullptr), want, kTolerance));
          for (const int prepared_for : {rows, 1, 50}) {
            EXPECT_EQ(run(PrepareGemm(context, prepared_for, weights)).ToVector<float>(),
                      run(nullptr).ToVector<float>());
          }
        }
      });
    }
  }
}

// Before VNNI, x86 has an instruction for this that saturates.
TEST(Gemm, SumsTheLargestBytesExactly) {
  const Tensor weights =
      Tensor::Full({40, 300}, ElementType::kInt8, -128).WithQuantization({{1}, {}, 0});
  const auto integers = std::make_shared<QuantizedWeights>(weights, Quantization{{1}, {0}, 0});
  const Tensor y =
      Gemm(kTuned, Tensor::Full({9, 300}, ElementType::kFloat32, 255), {{}, {}, integers}, {});
  EXPECT_THAT(y.ToVector<float>(), testing::Each(-128 * 255 * 300));
}

TEST(MatMul, RoundsItsFactorsToTheNearestBfloat16) {
  const Tensor a = FineNoise({61, 75}, 1);
  const Tensor b = FineNoise({75, 53}, 2);
  const Tensor product = MatMul(kBfloat16, a, b);
  EXPECT_TRUE(Agree(product, MatMul(kReference, Exact(Rounded(a)), Exact(Rounded(b))), kTolerance));
  EXPECT_FALSE(Agree(product, MatMul(kReference, Exact(a), Exact(b)), kTolerance));
}

TEST(KernelLog, NamesTheOutermostKernelsAndTheirAlgorithms) {
  const ConvolutionGeometry pointwise = {{1, 1}, {1, 1}, {0, 0}, {1, 1}};
  const Tensor x = Noise({4, 64, 8, 8}, 1);
  const Filters filters = {Noise({64, 64, 1, 1}, 2), Noise({64}, 3)};
  KernelLog log;
  for (const Context& context : {kTuned, kBfloat16, kReference, kTuned}) {
    Convolve(context, pointwise, x, filters, {});
  }
  EXPECT_THAT(log.Take(),
              testing::ElementsAre("Convolve (direct)", "Convolve (direct, bf16)", "Convolve"));
}

// Equal terms all round the same way, so the error of one running float would grow with their
// count.
TEST(WeightGradients, StayAccurateOverMillionsOfPixels) {
  const ConvolutionCase cases[] = {{"Direct", {1, 1, 2000, 3000}, 1, 1, 1, 0},
                                   {"Depthwise", {1, 2, 2, 500000}, 2, 1, 1, 0, 1, 2},
                                   {"NarrowGroups", {1, 4, 500, 1000}, 4, 1, 1, 0, 1, 2}};
  for (const ConvolutionCase& each : cases) {
    const ConvolutionGeometry geometry = {{1, 1}, {1, 1}, {0, 0}, {1, 1}, each.groups};
    const Tensor x = kTuned.Full(each.x, ElementType::kFloat32, 0.96);
    const Tensor dy = kTuned.Full(each.x, ElementType::kFloat32, 0.1);
    const Tensor dw = ConvolveWeightGradient(kTuned, geometry, x, dy);
    const Tensor want = Tensor::Full(dw.shape(), ElementType::kFloat64, 0.096 * each.x.count(2));
    EXPECT_TRUE(Agree(dw, want, kTolerance)) << each.name;
  }
}

}  // namespace
}  // namespace caffe::kernels
