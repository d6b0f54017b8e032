// A row for each function of graph/ops/*.hpp, and for what the fusions make of them together.
#include "graph/ops/constant.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/random.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"
#include "test/graph/building.hpp"
#include "test/graph/rows.hpp"

namespace caffe::graph {
namespace {

const Row kElementwiseRows[] = {
    {"Add", {{2, 3, 4}, {3, 1}}, OF(x[0] + x[1])},
    {"Sub", {{4}, {2, 3, 4}}, OF(x[0] - x[1])},
    {"Mul", {{2, 1, 4}, {3, 1}}, OF(x[0] * x[1])},
    {"MulByAScalar", {{2, 3}, {}}, OF(x[0] * x[1])},
    {"Square", {{2, 3}}, OF(x[0] * x[0])},
    {"Div", {{2, 3, 4}, Positive({3, 1})}, OF(x[0] / x[1])},
    {"DivOfASmallerValue", {{4}, Positive({3, 4})}, OF(x[0] / x[1])},
    {"Scale", {{2, 3}}, OF(2.5 * x[0], 1 * x[0], -x[0])},
    {"AddANumber", {{2, 3}}, OF(x[0] + 1.5)},
    {"AddIfDefined", {{3}, {3}}, OF(AddIfDefined(x[0], x[1]), AddIfDefined({}, x[1]))},
    {"Pow", {Positive({2, 9})}, OF(Pow(x[0], -0.5), Pow(x[0], 2), Pow(x[0], 0))},
    {"PowOfNegatives", {{2, 9}}, OF(Pow(x[0], 3))},
    {"Clip", {{3, 7}}, OF(Clip(x[0], -0.3, 0.5))},
    {"FakeQuantize", {Fixed({3, 7})}, OF(FakeQuantize(x[0], 0.125, 3))},
    {"Product", {{2, 3, 4}, {3, 1}, {4}}, OF(Product(x))},
    {"Max", {{2, 3, 4}, {2, 3, 4}, {2, 3, 4}}, OF(Max(x))},
    {"Abs", {{3, 7}}, OF(Map(Elementwise(Elementwise::kAbs), x[0]))},
    {"Elu", {{3, 7}}, OF(Map(Elementwise(Elementwise::kElu, 0.7), x[0]))},
    {"Exp", {{3, 7}}, OF(Map(Elementwise(Elementwise::kExp, 0.7, 0.2), x[0]))},
    {"Log", {Positive({3, 7})}, OF(Map(Elementwise(Elementwise::kLog, 2, 1, 0.5), x[0]))},
    {"Relu", {{3, 7}}, OF(Relu(x[0]), Map(Elementwise(Elementwise::kRelu, -0.2), x[0]))},
    {"Sigmoid", {{3, 7}}, OF(Sigmoid(x[0]))},
    {"Softplus", {{3, 7}}, OF(Map(Elementwise(Elementwise::kSoftplus), x[0]))},
    {"Step", {{3, 7}}, OF(Map(Elementwise(Elementwise::kStep, 0.1), x[0]))},
    {"Swish", {{3, 7}}, OF(Swish(x[0]))},
    {"Tanh", {{3, 7}}, OF(Tanh(x[0]))},
    {"Gelu", {{3, 7}}, OF(Map(Elementwise(Elementwise::kGelu), x[0]))},
    {"GeluTanh", {{3, 7}}, OF(Map(Elementwise(Elementwise::kGeluTanh), x[0]))},
    {"HardSwish", {Between({3, 7}, -5, 5)}, OF(Map(Elementwise(Elementwise::kHardSwish), x[0]))},
    {"MapGradient",
     {Fixed({3, 7}), Fixed({3, 7})},
     OF(MapGradient(Elementwise(Elementwise::kTanh), x[0], x[1]))},
};
TEST_ROWS(Elementwise);

const Row kShapeRows[] = {
    {"Identity", {{2, 3}}, OF(Identity(x[0]))},
    {"StopGradient", {{2, 3}, Fixed({2, 3})}, OF(x[0] * StopGradient(x[1]))},
    {"WithGradientOf", {{2, 3}}, OF(WithGradientOf(StopGradient(2 * x[0]), x[0] + x[0]))},
    {"Reshape", {{2, 3, 4}}, OF(Reshape(x[0], {4, 6}))},
    {"Flatten", {{2, 3, 2, 2}}, OF(Flatten(x[0], 0), Flatten(x[0], 1), Flatten(x[0], 3))},
    {"Transpose", {{2, 3, 4}}, OF(Transpose(x[0], {1, 2, 0}), Transpose(x[0]))},
    {"Expand", {{3, 1}}, OF(Expand(x[0], {2, 3, 4}))},
    {"Slice", {{3, 4, 3}}, OF(Slice(x[0], {1, 0, 1}, {2, 3, 1}), Slice(x[0], -2, 1, 2))},
    {"Pad", {{2, 3, 2}}, OF(Pad(x[0], {0, 1, 2}, {2, 5, 4}))},
    {"Split", {{2, 6, 3}}, OF(Split(x[0], 1, {1, 3, 2}))},
    {"SplitWithAnUnusedPart", {{2, 6, 3}}, OF(Split(x[0], -1, {1, 2})[1])},
    {"Concat", {{2, 1, 3}, {2, 4, 3}}, OF(Concat({x[0], x[1], x[0]}, 1))},
    {"Dense", {{2, 4, 3}}, OF(Dense(Slice(x[0], 1, 1, 2)))},
    {"Cast", {Fixed(Between({2, 3}, -9, 9))}, OF(Cast(x[0], ElementType::kInt32))},
    {"CastAndBack", {{2, 3}}, OF(Cast(Cast(x[0], ElementType::kFloat64), x[0].element()))},
    {"Full", {{2, 3}}, OF(x[0] * Full(x[0], {3}, 1.5))},
    {"Constant", {{2, 3}}, OF(x[0] * Constant(x[0], Tensor::FromVector<int32_t>({3}, {1, 2, 3})))},
    {"SumTo",
     {{2, 3, 2, 2}},
     OF(SumTo(x[0], {3, 1, 1}), SumTo(x[0], {2, 1, 2, 1}), SumTo(x[0], {}))},
    {"SumFrom", {{2, 3, 4}}, OF(SumFrom(x[0], 0), SumFrom(x[0], 2), SumFrom(x[0], 3))},
    {"Dropout", {{2, 3, 8}, Exactly(KeyOf(Random(1)))}, OF(Dropout(x[0], x[1], 0.5, 2))},
};
TEST_ROWS(Shape);

const Row kProductRows[] = {
    {"MatMul", {{3, 4}, {4, 5}}, OF(MatMul(x[0], x[1]))},
    {"MatMulOfBatches", {{2, 1, 3, 4}, {3, 4, 2}}, OF(MatMul(x[0], x[1]))},
    {"Gemm", {{3, 4}, {4, 5}}, OF(Gemm(x[0], x[1], {}, false))},
    {"GemmTransposed", {{3, 4}, {5, 4}, {5}}, OF(Gemm(x[0], x[1], x[2], true))},
    {"Conv", {{2, 3, 6, 5}, {4, 3, 3, 2}, {4}}, OF(Conv(x[0], x[1], x[2], Window(x[1], 2, 1)))},
    {"ConvInGroups", {{2, 4, 9}, {6, 2, 3}}, OF(Conv(x[0], x[1], {}, Window(x[1], 1, 1, 2, 2)))},
    {"ConvDepthwise",
     {{2, 3, 5, 5}, {3, 1, 3, 3}},
     OF(Conv(x[0], x[1], {}, Window(x[1], 1, 1, 1, 3)))},
    {"ConvTranspose",
     {{2, 4, 3, 3}, {4, 3, 3, 3}},
     OF(ConvTranspose(x[0], x[1], {2, 3, 5, 5}, Window(x[1], 2, 1)))},
};
TEST_ROWS(Product);

const Row kBatchNormRows[] = {
    {"ChannelMoments",
     {Fixed({2, 3, 4})},
     OF(ChannelMoments(x[0]).mean, ChannelMoments(x[0]).variance)},
    {"Standardize", {{2, 3, 2, 3}}, OF(Standardized(x[0]))},
    {"StandardizeAMatrix", {{5, 3}}, OF(Standardized(x[0]))},
    {"StoredStatistics",
     {{2, 3, 4}, Fixed({3}), Fixed(Positive({3}))},
     OF(Standardize(x[0], {x[1], x[2]}, 0.1))},
    {"NextRunningSums",
     {Fixed({3}), Fixed(Positive({1}))},
     OF(NextRunningSums({x[0], x[0] + 1, x[1]}, 0.9, {-x[0], x[0]}, 1.5).variance)},
    {"PerChannel", {{2, 3, 4}, {3}}, OF(x[0] * PerChannel(x[1], x[0]))},
};
TEST_ROWS(BatchNorm);

Value Normalized(const Values& x) { return ScaledAndShifted(Standardized(x[0]), x[1], x[2]); }

const Row kFusionRows[] = {
    {"Gate", {{2, 3, 2, 4}, {2, 3, 1, 1}, {3, 1, 1}}, OF(Swish(x[0] + x[2]) * Sigmoid(x[1]))},
    {"GateOfAChannelSlice",
     {{2, 6, 4}},
     OF(Tanh(Slice(x[0], 1, 0, 3)) * Sigmoid(Slice(x[0], 1, 3, 3)))},
    {"GateFromItsOwnSum", {{2, 3, 4}}, OF(Tanh(x[0]) * Sigmoid(SumTo(Tanh(x[0]), {2, 3, 1})))},
    {"GemmAndEpilogue",
     {{3, 4}, {5, 4}, {5}, {5}, {3, 5}},
     OF(Tanh(Gemm(x[0], x[1], x[2], true) * x[3] + x[4]))},
    {"ConvAndEpilogue",
     {{2, 3, 4}, {3, 3, 1}, {3}, {3}},
     OF(Relu(ScaledAndShifted(Convolved(x[0], x[1]), x[2], x[3]) + x[0]))},
    {"ConvsInAConcat",
     {{2, 3, 4, 2}, {2, 3, 1, 1}, {5, 3, 1, 1}},
     OF(Concat({Relu(Convolved(x[0], x[1])), Swish(Convolved(x[0], x[2]))}, 1))},
    {"BatchNormAndScale", {{2, 3, 2, 3}, {3}, {3}}, OF(Normalized(x))},
    {"BatchNormAndRelu", {{2, 3, 2, 3}, {3}, {3}}, OF(Relu(Normalized(x)))},
    {"BatchNormAndSwish", {{2, 3, 2, 3}, {3}, {3}}, OF(Swish(Normalized(x)))},
    {"BatchNormAndSigmoid", {{2, 3, 2, 3}, {3}, {3}}, OF(Sigmoid(Normalized(x)))},
    {"BatchNormAndClip", {{2, 3, 2, 3}, {3}, {3}}, OF(Clip(Normalized(x), 0, 6))},
    {"BatchNormWithNoScale", {{2, 3, 2, 3}}, OF(Relu(Standardized(x[0])))},
    {"BatchNormAndASum", {{2, 3, 2, 3}, {3}, {3}, {2, 3, 2, 3}}, OF(Relu(Normalized(x) + x[3]))},
    {"BatchNormASumAndSwish", {{2, 3, 4}, {3}, {3}, {2, 3, 4}}, OF(Swish(Normalized(x) + x[3]))},
    {"TwoBatchNormsInASum",
     {{2, 3, 4}, {3}, {3}, {2, 3, 4}, {3}, {3}},
     OF(Relu(Normalized(x) + Normalized({x[3], x[4], x[5]})))},
    {"BatchNormScaledTwice",
     {{2, 3, 4}, {3}, {3}},
     OF(Relu(ScaledAndShifted(Normalized(x), x[2], x[1])))},
    {"BatchNormShiftedFirst", {{5, 3}, {3}, {3}}, OF(Relu((Standardized(x[0]) + x[1]) * x[2]))},
    {"ScaleAfterTheActivation", {{5, 3}, {3}}, OF(Tanh(Standardized(x[0])) * x[1])},
    {"StoredStatisticsAndRelu",
     {{5, 3}, {3}, {3}, Fixed({3}), Fixed(Positive({3}))},
     OF(Relu(Standardize(x[0], {x[3], x[4]}, 0.1) * x[1] + x[2]))},
};
TEST_ROWS(Fusion);

}  // namespace
}  // namespace caffe::graph
