// The kernels that give a row to a team, at sizes on both sides of a pack, a warp and a block.
#include <cfloat>
#include <cmath>

#include "kernels/attention.hpp"
#include "kernels/attention/attend.hpp"
#include "kernels/attention/rms_norm.hpp"
#include "kernels/classification.hpp"
#include "kernels/indexing.hpp"
#include "kernels/row_norm.hpp"
#include "kernels/softmax.hpp"
#include "kernels/softmax_loss.hpp"
#include "test/cuda/both_orders.hpp"

namespace caffe {
namespace {

// The last two have strips of several turns, and rows that are too long for a team.
const vector<Shape> kRowShapes = {{1, 3},    {300, 5}, {70, 12},    {9, 257},   {19, 768},
                                  {3, 4101}, {0, 4},   {4300, 129}, {1, 262148}};

void ExpectNormalizedAsByReference(const Shape& shape, int64_t groups, Layout layout) {
  SCOPED_TRACE(shape.ToString());
  Random random(1);
  const Tensor x = RandomFloats(shape, &random, 999, 1001).Clone(layout);
  const Tensor dy = RandomFloats(shape, &random).Clone(layout);
  const Tensor scale = RandomFloats({shape[1]}, &random);
  const Tensor shift = RandomFloats({shape[1]}, &random);
  ExpectReferenceInBothOrders(
      [&](const Context& context, const Typed& typed) -> vector<Tensor> {
        const auto [y, rows] =
            kernels::NormalizeRows(context, typed(x), groups, 1e-3, typed(scale), typed(shift));
        const auto gradients =
            kernels::NormalizeRowsGradient(context, typed(x), rows, typed(scale), typed(dy));
        return {y,           rows.mean,       rows.inverse_deviation,
                gradients.x, gradients.scale, gradients.shift};
      },
      1e-5);
}

TEST(GpuRows, AreNormalizedFarFromZero) {
  for (const Shape& shape : kRowShapes) {
    ExpectNormalizedAsByReference(shape, 1, Layout::kPlain);
  }
}

TEST(GpuRows, AreNormalizedInGroups) {
  ExpectNormalizedAsByReference({5, 12}, 3, Layout::kPlain);
  ExpectNormalizedAsByReference({3, 4, 7}, 1, Layout::kPlain);
  ExpectNormalizedAsByReference({3, 6, 31, 23}, 2, Layout::kChannelsLast);
}

TEST(GpuRows, AreDividedByTheirRootMeanSquare) {
  Random random(1);
  for (const Shape& shape : kRowShapes) {
    SCOPED_TRACE(shape.ToString());
    const Tensor x = RandomFloats(shape, &random, -1, 2);
    const Tensor dy = RandomFloats({shape[1], shape[0]}, &random).Transposed();
    const Tensor scale = RandomFloats({shape[1]}, &random);
    ExpectReferenceInBothOrders(
        [&](const Context& context, const Typed& typed) -> vector<Tensor> {
          const auto gradients =
              kernels::RmsNormGradient(context, typed(x), typed(scale), 0.01, typed(dy));
          return {kernels::RmsNorm(context, typed(x), typed(scale), 0.01), gradients.x,
                  gradients.scale};
        },
        1e-5);
  }
}

TEST(GpuRows, GiveTheSoftmaxAndItsCrossEntropyAlongAnyAxis) {
  Random random(1);
  for (const Shape& shape :
       {Shape{1, 2}, {300, 5}, {9, 257}, {3, 50257}, {2, 7, 45}, {2, 300, 3}}) {
    SCOPED_TRACE(shape.ToString());
    const Tensor x = RandomFloats(shape, &random, 90, 100);
    const Tensor dy = RandomFloats(shape, &random);
    const Tensor classes =
        RandomTensor(shape.With(1, 1), &random, 0, shape[1]).To(ElementType::kInt32);
    ExpectReferenceInBothOrders(
        [&](const Context& context, const Typed& typed) -> vector<Tensor> {
          const kernels::Labels labels = {typed(classes.To(x.type())), 1, true, 3};
          const Tensor y = kernels::Softmax(context, typed(x), 1);
          const kernels::SummedLoss loss = kernels::LabelLogLoss(context, y, labels, FLT_MIN);
          return {y, loss.sum, loss.count, kernels::SoftmaxGradient(context, y, typed(dy), 1),
                  kernels::SoftmaxLossGradient(context, y, labels, loss.sum)};
        },
        1e-5);
  }
}

TEST(GpuRows, GiveTheCrossEntropyWithNoProbabilities) {
  Random random(1);
  // The rows are cut from longer ones, so some are aligned and some not.
  for (const auto& [shape, pitch] : {std::pair(Shape{1, 2}, 2),
                                     {{300, 5}, 8},
                                     {{2, 9, 257}, 257},
                                     {{3, 50257}, 50264},
                                     {{2, 3, 44}, 44}}) {
    SCOPED_TRACE(shape.ToString());
    const int axis = shape.rank() - 1;
    const Tensor whole =
        RandomFloats(shape.With(axis, pitch), &random, 90, 100).To(ElementType::kBFloat16);
    const Tensor classes =
        RandomTensor(shape.With(axis, 1), &random, 0, shape[axis]).To(ElementType::kInt32);
    for (const ElementType type : {ElementType::kFloat32, ElementType::kBFloat16}) {
      ExpectReferenceInBothOrders(
          [&, length = shape[axis]](const Context& context, const Typed& typed) -> vector<Tensor> {
            const Tensor x = context.Here(typed(whole.To(type))).Slice(axis, 0, length);
            const kernels::Labels labels = {typed(classes.To(ElementType::kFloat32)), axis, true,
                                            3};
            const auto [loss, by] = kernels::LossOfScores(context, x, labels, FLT_MIN);
            return {
                loss.sum, loss.count, by.largest, by.total,
                kernels::LossOfScoresGradient(context, x, by, labels, loss.sum, loss.sum.type())};
          },
          1e-5);
    }
  }
}

TEST(GpuRows, GiveNoWeightToHiddenScores) {
  Random random(1);
  for (const Shape& shape : {Shape{2, 5, 3}, {2, 40, 70}}) {
    const Tensor x = RandomFloats(shape, &random, -5, 5);
    const Tensor masked = x.Clone();
    masked.Slice(2, 0, 2).Fill(-HUGE_VAL);
    masked.Slice(1, 3, 1).Fill(-HUGE_VAL);
    ExpectReferenceInBothOrders(
        [&](const Context& context, const Typed& typed) -> vector<Tensor> {
          return {kernels::CausalSoftmax(context, typed(x)),
                  kernels::MaskedSoftmax(context, typed(masked), false),
                  kernels::MaskedSoftmax(context, typed(masked), true)};
        },
        1e-5);
  }
}

TEST(GpuRows, AreGatheredAndAddedUpOverSeveralRuns) {
  Random random(1);
  // Indices, rows and columns.
  for (const Shape& sizes :
       {Shape{0, 3, 2}, {1, 1, 1}, {5, 90, 17}, {512, 200, 3}, {9001, 1, 2}, {9001, 700, 9}}) {
    SCOPED_TRACE(sizes.ToString());
    const Tensor indices = RandomTensor({sizes[0]}, &random, 0, sizes[1]).To(ElementType::kInt32);
    const Tensor dy = RandomFloats({sizes[0], sizes[2]}, &random);
    const Tensor table = RandomFloats({sizes[1], sizes[2]}, &random);
    ExpectReferenceInBothOrders(
        [&](const Context& context, const Typed& typed) -> vector<Tensor> {
          return {kernels::ScatterAdd(context, typed(dy), indices, sizes[1]),
                  kernels::ScatterAdd(context, typed(dy), indices.To(dy.type()), sizes[1]),
                  kernels::Gather(context, typed(table), indices)};
        },
        1e-6);
  }
}

}  // namespace
}  // namespace caffe
