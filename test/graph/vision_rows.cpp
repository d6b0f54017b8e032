// A row for each function of graph/ops/vision.
#include "graph/ops/constant.hpp"
#include "graph/ops/random.hpp"
#include "graph/ops/vision/l2_norm.hpp"
#include "graph/ops/vision/lrn.hpp"
#include "graph/ops/vision/mvn.hpp"
#include "graph/ops/vision/pooling.hpp"
#include "graph/ops/vision/prelu.hpp"
#include "graph/ops/vision/resampling.hpp"
#include "graph/ops/vision/row_norm.hpp"
#include "graph/ops/vision/unfolding.hpp"
#include "test/graph/rows.hpp"

namespace caffe::graph {
namespace {

using kernels::Interpolation;

// These take images of 4 x 6. An axis is {input, output, kernel, stride, pad}.
constexpr kernels::PoolingGeometry kSideBySide = {{4, 2, 2, 2, 0}, {6, 2, 3, 3, 0}};
constexpr kernels::PoolingGeometry kOverhanging = {{4, 2, 3, 2, 0}, {6, 3, 3, 2, 0}};
constexpr kernels::PoolingGeometry kPaddedWindows = {{4, 3, 3, 2, 1}, {6, 6, 3, 1, 1}};
constexpr kernels::PoolingGeometry kWholeImage = {{4, 1, 4, 1, 0}, {6, 1, 6, 1, 0}};

Values OutputsOf(const Pooled& pooled) { return {pooled.value, pooled.choice}; }

const Row kPoolingRows[] = {
    {"MaxPool", {{2, 3, 4, 6}}, OF(OutputsOf(MaxPool(x[0], kSideBySide)))},
    {"MaxPoolOverhanging", {{2, 3, 4, 6}}, OF(MaxPool(x[0], kOverhanging).value)},
    {"MaxPoolPadded", {{2, 3, 4, 6}}, OF(OutputsOf(MaxPool(x[0], kPaddedWindows)))},
    {"MaxPoolGlobal", {{1, 2, 4, 6}}, OF(MaxPool(x[0], kWholeImage).value)},
    {"StochasticPool",
     {Positive({2, 3, 4, 6}), Exactly(KeyOf(Random(1)))},
     OF(OutputsOf(StochasticPool(x[0], x[1], kOverhanging)))},
    {"ExpectedPool", {Fixed(Positive({2, 3, 4, 6}))}, OF(ExpectedPool(x[0], kOverhanging))},
    {"AveragePool", {{2, 3, 4, 6}}, OF(AveragePool(x[0], kSideBySide))},
    {"AveragePoolOverhanging", {{2, 3, 4, 6}}, OF(AveragePool(x[0], kOverhanging))},
    {"AveragePoolPadded", {{2, 3, 4, 6}}, OF(AveragePool(x[0], kPaddedWindows))},
    {"AveragePoolGlobal", {{2, 3, 4, 6}}, OF(AveragePool(x[0], kWholeImage))},
    {"AveragePoolGradient", {Fixed({2, 3, 3, 6})}, OF(AveragePoolGradient(x[0], kPaddedWindows))},
};
TEST_ROWS(Pooling);

const Row kNormalizationRows[] = {
    {"L2OfPixels", {{2, 3, 2, 4}, {3, 1, 1}}, OF(L2Normalization(x[0], x[1], false, 0.1))},
    {"L2OfItems", {{2, 3, 2, 4}, {3, 1, 1}}, OF(L2Normalization(x[0], x[1], true, 0.1))},
    {"L2WithOneFactor", {{4, 5}, {}}, OF(L2Normalization(x[0], x[1], false, 1e-10))},
    {"Lrn", {{2, 6, 2, 2}}, OF(Lrn(x[0], {3, 1.5, 0.75, 2}))},
    {"LrnWiderThanTheChannels", {{2, 3, 2, 4}}, OF(Lrn(x[0], {5, 2, 0.6, 1}))},
    {"LrnWithinChannel", {{2, 2, 3, 4}}, OF(LrnWithinChannel(x[0], {3, 1.5, 0.75, 1}))},
    {"SubtractMean",
     {{2, 3, 2, 4}},
     OF(SubtractMean(x[0], {2, 3, 1, 1}), SubtractMean(x[0], {2, 1, 1, 1}))},
    // Caffe's gradient is the true one only where eps is negligible.
    {"MvnOfChannels", {{2, 3, 2, 4}}, OF(MeanVarianceNormalization(x[0], {2, 3, 1, 1}, 1e-9))},
    {"MvnOfItems", {{2, 3, 2, 4}}, OF(MeanVarianceNormalization(x[0], {2, 1, 1, 1}, 1e-9))},
    {"Groups", {{2, 6, 2, 2}, {6}, {6}}, OF(GroupNormalization(x[0], x[1], x[2], 2, 0.1))},
    {"GroupsOfOneChannel", {{2, 3, 5}, {3}}, OF(GroupNormalization(x[0], x[1], {}, 3, 1e-5))},
    {"GroupsWithNoWeights", {{2, 4, 2, 3}}, OF(GroupNormalization(x[0], {}, {}, 2, 1e-5))},
    {"Layer", {{3, 7}, {7}, {7}}, OF(GroupNormalization(x[0], x[1], x[2], 1, 1e-5))},
};
TEST_ROWS(Normalization);

// Larger than 3 x 4, smaller, and a single row.
Values InThreeSizes(Value x, Interpolation interpolation) {
  return {Resize(x, {5, 9}, interpolation), Resize(x, {2, 3}, interpolation),
          Resize(x, {1, 6}, interpolation)};
}

// None comes twice in a channel: an element that is overwritten would still get a gradient.
Value DistinctPositions(Value like) {
  return Constant(like, Tensor::FromVector<float>({1, 2, 2, 2}, {0, 3, 9, 6, 11, 2, 4, 3}));
}

const Row kImageRows[] = {
    {"PRelu", {{2, 3, 2, 4}, {3}}, OF(PRelu(x[0], x[1]))},
    {"PReluOfAMatrix", {{4, 5}, {5}}, OF(PRelu(x[0], x[1]))},
    {"ResizeNearest", {{2, 2, 3, 4}}, OF(InThreeSizes(x[0], Interpolation::kNearest))},
    {"ResizeByCorners", {{2, 2, 3, 4}}, OF(InThreeSizes(x[0], Interpolation::kLinearAlignCorners))},
    {"ResizeByEdges", {{2, 2, 3, 4}}, OF(InThreeSizes(x[0], Interpolation::kLinearHalfPixel))},
    {"ResizeByStarts", {{2, 2, 3, 4}}, OF(InThreeSizes(x[0], Interpolation::kLinearAsymmetric))},
    {"PlacePixels", {{1, 2, 2, 2}}, OF(PlacePixels(x[0], DistinctPositions(x[0]), {3, 4}))},
    // A geometry is {kernel, stride, pad, dilation, groups}.
    {"Unfold", {{2, 2, 4, 3}}, OF(Unfold(x[0], {{3, 2}, {2, 1}, {1, 0}, {1, 1}, 1}))},
    {"UnfoldDilated", {{2, 3, 8}}, OF(Unfold(x[0], {{3}, {1}, {1}, {2}, 1}))},
};
TEST_ROWS(Image);

}  // namespace
}  // namespace caffe::graph
