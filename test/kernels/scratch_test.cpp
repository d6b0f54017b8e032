// The scratch space that is foreseen for each algorithm, against what an Arena measures.
#include <string>

#include "base/arena.hpp"
#include "base/threads.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/batched_matmul.hpp"
#include "kernels/convolution.hpp"
#include "test/matchers.hpp"

namespace caffe::kernels {
namespace {

// Returns what ran, such as "Convolve (Winograd)".
std::string ExpectScratchIsForeseen(Context context, FunctionRef<size_t(const Context&)> foresee,
                                    FunctionRef<Tensor(const Context&)> run) {
  constexpr double kSmallBuffers = 1024;  // Such as the arena's padding.
  const int before = ThreadCount();
  KernelLog log;
  std::string ran;
  for (const int threads : {1, 2, 5}) {
    SetThreadCount(threads);
    const auto arena = std::make_shared<Arena>();
    context.allocator = arena;
    const auto result = static_cast<double>(run(context).bytes());
    ran = log.Take().back();
    const double measured = static_cast<double>(arena->peak_bytes()) - result;
    const auto foreseen = static_cast<double>(foresee(context));
    SCOPED_TRACE(testing::Message() << ran << " on " << threads << " threads");
    EXPECT_GE(foreseen, 0.75 * measured - kSmallBuffers);
    // Threads need not hold their buffers at the same moment.
    EXPECT_LE(foreseen, 1.25 * measured * threads + kSmallBuffers);
    log.Take();
  }
  SetThreadCount(before);
  return ran;
}

Tensor Ones(const Shape& shape, Layout layout = Layout::kPlain) {
  return ReferenceContext().Full(shape, ElementType::kFloat32, 1, layout);
}

struct ScratchCase {
  std::string name;
  std::string algorithm;  // Of the forward pass, with any instruction set.
  Shape x;
  int64_t outputs;
  int64_t kernel;
  int64_t stride;
  int64_t pad;
  int64_t groups = 1;
};

const ScratchCase kScratchCases[] = {
    {"Pointwise", "direct", {4, 64, 14, 14}, 96, 1, 1, 0},
    {"FirstLayer", "direct", {4, 3, 120, 120}, 16, 7, 2, 3},
    {"Strided", "direct", {4, 64, 30, 30}, 64, 3, 2, 1},
    {"Deep", "direct", {1, 1024, 6, 6}, 64, 3, 2, 0},
    {"MostlyPadding", "direct", {16, 256, 2, 2}, 256, 3, 1, 1},
    {"Grouped", "direct", {2, 64, 30, 30}, 128, 3, 2, 1, 2},
    {"Volume", "direct", {2, 16, 12, 12, 12}, 16, 3, 1, 1},
    {"Bfloat16", "direct, bf16", {8, 64, 30, 30}, 64, 3, 2, 1},
    {"WinogradWithFewTiles", "Winograd", {1, 150, 13, 14}, 77, 3, 1, 1},
    {"WinogradWithSharedWeights", "Winograd", {3, 67, 53, 57}, 35, 3, 1, 1},
    {"WinogradOfFiveInGroups", "Winograd", {3, 80, 22, 19}, 104, 5, 1, 2, 2},
    {"Depthwise", "depthwise", {3, 256, 15, 29}, 256, 5, 1, 2, 256},
    {"NarrowGroups", "", {2, 256, 14, 14}, 256, 3, 1, 1, 64},
    {"NarrowGroupsOfManyPixels", "", {6, 16, 90, 90}, 16, 3, 1, 1, 4},
    {"Reference", "", {2, 16, 20, 20}, 24, 3, 1, 1, 2},
};

class ConvolutionScratch : public testing::TestWithParam<ScratchCase> {};

TEST_P(ConvolutionScratch, IsForeseenInAllThreePasses) {
  const ScratchCase& row = GetParam();
  const Context context = {row.name == "Reference" ? Backend::kReference : Backend::kCpu, nullptr,
                           row.name == "Bfloat16"};
  const Layout layout = context.backend == Backend::kCpu ? Layout::kChannelsLast : Layout::kPlain;
  const auto each_axis = [&](int64_t size) { return Shape::Filled(row.x.rank() - 2, size); };
  const ConvolutionGeometry geometry = {each_axis(row.kernel), each_axis(row.stride),
                                        each_axis(row.pad), each_axis(1), row.groups};
  const Tensor x = Ones(row.x, layout);
  const Tensor dy =
      Ones(Shape{row.x[0], row.outputs}.Append(geometry.OutputSize(row.x.Sub(2))), layout);
  ConvolutionCall call = {ConvolutionCall::kForward, geometry, row.x, dy.shape(), x.type(), true};
  const Filters filters = {Ones(call.WeightShape()), Ones({row.outputs})};
  const auto foresee = [&](const Context& on) { return ConvolutionScratchBytes(on, call); };

  const std::string ran = ExpectScratchIsForeseen(
      context, foresee, [&](const Context& on) { return Convolve(on, geometry, x, filters, {}); });
  EXPECT_THAT(ran, testing::HasSubstr(row.algorithm));
  call.has_epilogue = false;
  call.pass = ConvolutionCall::kInputGradient;
  ExpectScratchIsForeseen(context, foresee, [&](const Context& on) {
    return ConvolveInputGradient(on, geometry, dy, filters.weights, row.x, {});
  });
  call.pass = ConvolutionCall::kWeightGradient;
  ExpectScratchIsForeseen(context, foresee, [&](const Context& on) {
    return ConvolveWeightGradient(on, geometry, x, dy);
  });
}

INSTANTIATE_TEST_SUITE_P(Kernels, ConvolutionScratch, testing::ValuesIn(kScratchCases),
                         [](const auto& info) { return info.param.name; });

TEST(MatMulScratch, IsKnownFromShapes) {
  const struct {
    Shape a;
    Shape b;
    bool transposed = false;
    bool bfloat16 = false;
  } cases[] = {
      {{200, 300}, {300, 100}},               // Packed blocks.
      {{1, 300}, {300, 500}, true},           // Nothing is packed.
      {{8, 40}, {40, 20000}, true},           // The product is transposed.
      {{40, 70000}, {70000, 20}},             // Partial sums.
      {{300, 400}, {400, 200}, false, true},  // Copies in bfloat16.
      {{12, 50, 64}, {12, 64, 100}},          // One block each.
      {{2, 50, 300}, {300, 100}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(testing::Message() << each.a << " by " << each.b);
    const Tensor a = Ones(each.a);
    const Tensor b = each.transposed ? Ones({each.b[1], each.b[0]}).Transposed() : Ones(each.b);
    ExpectScratchIsForeseen(
        {Backend::kCpu, nullptr, each.bfloat16},
        [&](const Context& on) { return MatMulScratchBytes(on, each.a, each.b, each.transposed); },
        [&](const Context& on) { return (a.rank() == 2 ? MatMul : BatchedMatMul)(on, a, b); });
  }
}

}  // namespace
}  // namespace caffe::kernels
