// A row for each function of graph/ops/scattering.
#include "graph/ops/batch_norm.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/scattering/elements.hpp"
#include "graph/ops/scattering/patterns.hpp"
#include "graph/ops/scattering/positions.hpp"
#include "graph/ops/scattering/views.hpp"
#include "graph/ops/shape.hpp"
#include "test/graph/rows.hpp"

namespace caffe::graph {
namespace {

using kernels::Continuation;
using kernels::ScatterRule;

RowInput Int64s(const Shape& shape, const std::vector<int64_t>& numbers) {
  return Exactly(Tensor::FromVector(shape, numbers));
}

Value GatheredAt(Value x, Value indices, int axis) {
  return GatherElements(x, Positions(indices, x.size(axis)), axis);
}

// x[0] along axis 1, at the indices x[1], with the updates x[2].
Values ScatteredByEachRule(const Values& x) {
  Values results;
  for (const ScatterRule rule : {ScatterRule::kReplace, ScatterRule::kAdd, ScatterRule::kMultiply,
                                 ScatterRule::kMax, ScatterRule::kMin}) {
    results.push_back(ScatterElements(x[0], Positions(x[1], x[0].size(1)), x[2], 1, rule));
  }
  return results;
}

Value PaddedAlong(Value x, int axis, Continuation how) {
  return GatherSlices(x, PaddedPositions(&x.graph(), how, x.size(axis), 4, 9), axis);
}

const Row kScatteringRows[] = {
    {"Every",
     {{2, 7, 3}},
     OF(Every(x[0], 1, 1, 2, 3), Every(x[0], 1, 6, -3, 3), Every(x[0], 2, 1, -1, 1))},
    {"EveryOfNothing", {{2, 7, 3}}, OF(Every(x[0], 1, -1, -1, 0))},
    {"SliceAt", {{2, 4, 3}, {3}}, OF(SliceAt(x[0], 1, 2), SliceAt(x[1], 0, 1))},
    {"Diagonal", {{3, 2, 3}}, OF(Diagonal(x[0], 0, 2))},
    {"ChainOfViews",
     {{2, 20, 3, 9}, {2, 40, 3, 9}, {20, 1, 1}},
     OF(Reversed(Reversed(x[0], 3), 0) * Every(x[1], 1, 39, -2, 20) + Expand(x[2], {2, 20, 3, 9}))},
    {"ProductsOfViews",
     {{2, 19, 37}, {37, 35}, {37, 1}, {1, 37}},
     OF(MatMul(Reversed(Reversed(x[0], 1), 2), Reversed(Reversed(x[1], 0), 1)),
        MatMul(SliceAt(x[0], 0, 1), Expand(x[2], {37, 35})),
        MatMul(Expand(x[3], {21, 37}), Reversed(x[1], 0)),
        MatMul(Reversed(x[3], 1), Transpose(Reversed(SliceAt(x[0], 0, 0), 0))))},
    {"ViewsForEachChannel",
     {{3, 5}, {5, 4}, {4}, {1}, Fixed({5}), Fixed(Positive({5}))},
     OF(Gemm(x[0], x[1], Reversed(x[2], 0), false), Gemm(x[0], x[1], Expand(x[3], {4}), false),
        Standardize(x[0], {Reversed(x[4], 0), Reversed(x[5], 0), {}}, 0.1))},
    {"GatherElements",
     {{2, 4, 3}, Below({2, 5, 3}, 4), Below({2, 4, 6}, 3), Below({3, 1, 3}, 2)},
     OF(GatheredAt(x[0], x[1], 1), GatheredAt(x[0], x[2], 2), GatheredAt(x[0], x[3], 0))},
    {"GatherElementsAtRepeatedIndices",
     {{2, 4, 300}, Below({2, 5, 1}, 4)},
     OF(GatheredAt(x[0], Expand(x[1], {2, 5, 300}), 1))},
    {"GatherSlices",
     {{3, 4, 3, 3}, Int64s({2, 2}, {-1, 0, 2, -3})},
     OF(GatherSlices(x[0], Positions(x[1], 3), 0), GatherSlices(x[0], Positions(x[1], 4), 1),
        GatherSlices(x[0], Positions(x[1], 3), 2), GatherSlices(x[0], Positions(x[1], 3), 3))},
    {"GatherNoSlices", {{3, 4}, Below({0}, 4)}, OF(GatherSlices(x[0], Positions(x[1], 4), 1))},
    {"ScatterElements", {{2, 4, 3}, Below({2, 5, 3}, 4), {2, 5, 3}}, ScatteredByEachRule},
    {"ScatterRows", {{2, 4, 3}, Below({1, 5, 1}, 4), {2, 5, 3}}, ScatteredByEachRule},
    {"ScatterIntegers",
     {Exactly(Tensor::FromVector<int8_t>({1, 3}, {1, -2, 3})), Below({1, 2}, 3),
      Exactly(Tensor::FromVector<int8_t>({1, 2}, {4, -5}))},
     ScatteredByEachRule},
    {"PositionsOrEnd", {Int64s({4}, {-4, -1, 2, 3})}, OF(PositionsOrEnd(x[0], 3))},
    {"FlatPositions", {Below({4, 2}, 3)}, OF(FlatPositions(x[0], {3, 5}))},
    {"WindowPositions",
     {Below({3}, 3)},
     OF(WindowPositions(x[0], 2, 4, false), WindowPositions(x[0], 3, 3, true))},
    {"ReversedPositions", {Below({3}, 5)}, OF(ReversedPositions(x[0], 4))},
    {"PaddedPositions",
     {{2, 3, 3}},
     OF(PaddedAlong(x[0], 0, Continuation::kEdge), PaddedAlong(x[0], 1, Continuation::kReflect),
        PaddedAlong(x[0], 2, Continuation::kWrap))},
    {"TopPositions",
     {{2, 5, 3}},
     OF(GatherElements(x[0], TopPositions(x[0], 1, 2, true), 1),
        GatherElements(x[0], TopPositions(x[0], 2, 3, false), 2))},
    {"Progression",
     {Fixed({1}), Fixed({1}), Int64s({}, {-3})},
     OF(Progression(x[0], x[1], 5), Progression(x[2], x[2], 4))},
    {"Trilu", {{2, 3, 4}, Int64s({}, {1})}, OF(Trilu(x[0], x[1], true), Trilu(x[0], x[1], false))},
};
TEST_ROWS(Scattering);

}  // namespace
}  // namespace caffe::graph
