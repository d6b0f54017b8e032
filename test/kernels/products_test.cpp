// Each algorithm for convolutions and matrix products against the reference in double, at sizes
// that cross its block boundaries, and on several numbers of threads.
#include <cstring>
#include <tuple>

#include "base/threads.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/convolution.hpp"
#include "kernels/sampling.hpp"
#include "test/matchers.hpp"

namespace caffe::kernels {
namespace {

// Its memory starts as NaN, so a result that reads what nothing wrote shows it.
class PoisonedHeap : public Allocator {
 public:
  void* Allocate(size_t bytes) override {
    return std::memset(HeapAllocator()->Allocate(bytes), 0xff, bytes);
  }
  void Free(void* memory, size_t bytes) noexcept override { HeapAllocator()->Free(memory, bytes); }
};

const Context kTuned = {Backend::kCpu, std::make_shared<PoisonedHeap>()};
const Context kReference = {Backend::kReference, HeapAllocator()};
constexpr double kTolerance = 5e-5;

Tensor Noise(const Shape& shape, uint64_t seed) {
  return SampleUniform(kReference, shape, ElementType::kFloat32, -1, 1, Random(seed));
}

Tensor Exact(const Tensor& x) { return x.To(ElementType::kFloat64); }

// Calls `check` once for each number of threads.
template <typename Check>
void OnEachThreadCount(const Check& check) {
  const int before = ThreadCount();
  for (const int threads : {1, 2, 5, 16}) {
    SCOPED_TRACE(testing::Message() << threads << " threads");
    SetThreadCount(threads);
    check();
  }
  SetThreadCount(before);
}

struct ConvolutionCase {
  const char* name;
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
    {"PointwiseStrided", {2, 37, 15, 14}, 21, 1, 2, 0},
    {"PointwisePadded", {2, 9, 5, 4}, 3, 1, 2, 2},
    {"FirstLayer", {2, 3, 47, 41}, 35, 7, 2, 3},
    {"Gray", {9, 1, 28, 28}, 20, 5, 1, 0},
    {"Strided", {2, 45, 15, 16}, 33, 3, 2, 1},
    {"StridedAndDilated", {2, 18, 19, 17}, 7, 3, 2, 3, 3},
    {"StrideAndDilationShareAFactor", {1, 5, 23, 21}, 9, 3, 4, 1, 2},
    {"Large", {1, 21, 11, 13}, 19, 7, 1, 3},
    {"Volume", {2, 6, 5, 7, 6}, 17, 3, 2, 1},
    {"Grouped", {2, 60, 9, 9}, 51, 3, 2, 1, 1, 3},
    {"NarrowGroups", {2, 24, 9, 9}, 16, 3, 1, 1, 1, 8},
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

class Convolutions : public testing::TestWithParam<ConvolutionCase> {};

TEST_P(Convolutions, AgreeWithTheReferenceInAllThreePasses) {
  const ConvolutionCase& c = GetParam();
  const auto each_axis = [&](int64_t size) { return Shape::Filled(c.x.rank() - 2, size); };
  const ConvolutionGeometry geometry = {each_axis(c.kernel), each_axis(c.stride), each_axis(c.pad),
                                        each_axis(c.dilation), c.groups};
  const Shape y_shape = Shape{c.x[0], c.outputs}.Append(geometry.OutputSize(c.x.Sub(2)));
  const Tensor x = Noise(c.x, 1);
  const Tensor w = Noise(Shape{c.outputs, c.x[1] / c.groups}.Append(geometry.kernel), 2);
  const Tensor bias = Noise({c.outputs}, 3);
  const Tensor scale = Noise({c.outputs}, 4);
  const Tensor addend = Noise(y_shape, 5);
  // A slice, as the gradient of a concatenation is.
  const Tensor dy =
      Noise(y_shape.With(1, c.outputs + 3), 6).Clone(Layout::kChannelsLast).Slice(1, 2, c.outputs);
  const Elementwise relu(Elementwise::kRelu, 0.1);

  KernelCache cache;
  const Tensor y = Convolve(kReference, geometry, Exact(x), {Exact(w), Exact(bias)},
                            {{Exact(scale), {}}, relu, Exact(addend), {}}, &cache);
  const Tensor dx = ConvolveInputGradient(kReference, geometry, Exact(dy), Exact(w), c.x, &cache);
  const Tensor dw = ConvolveWeightGradient(kReference, geometry, Exact(x), Exact(dy), &cache);
  OnEachThreadCount([&] {
    EXPECT_TRUE(
        Agree(Convolve(kTuned, geometry, x, {w, bias}, {{scale, {}}, relu, addend, {}}, &cache), y,
              kTolerance));
    EXPECT_TRUE(Agree(ConvolveInputGradient(kTuned, geometry, dy, w, c.x, &cache), dx, kTolerance));
    EXPECT_TRUE(Agree(ConvolveWeightGradient(kTuned, geometry, x, dy, &cache), dw, kTolerance));
  });
}

INSTANTIATE_TEST_SUITE_P(Kernels, Convolutions, testing::ValuesIn(kConvolutions),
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
      OnEachThreadCount([&] { EXPECT_TRUE(Agree(MatMul(kTuned, a, b), want, kTolerance)); });
    }
  }
}

}  // namespace
}  // namespace caffe::kernels
