// A row for each function of graph/ops/indexing.
#include "graph/ops/indexing/gather.hpp"
#include "graph/ops/indexing/shuffle_channels.hpp"
#include "graph/ops/indexing/tile.hpp"
#include "graph/ops/indexing/top_k.hpp"
#include "test/graph/rows.hpp"

namespace caffe::graph {
namespace {

Values OutputsOf(const Ranking& ranking) { return {ranking.values, ranking.indices}; }

RowInput ThreeOfFive() { return Exactly(Tensor::FromVector<float>({5}, {1, 0, -2, 0.5, 0})); }

// Picks rows and puts them back, so that the result's size does not depend on the data.
Value OnlyRows(Value x, Value indices) {
  return ScatterAdd(Gather(x, indices), indices, x.size(0));
}

const Row kIndexingRows[] = {
    {"Gather", {{4, 3, 2}, Below({2, 3}, 4)}, OF(Gather(x[0], x[1]))},
    {"GatherByIntegers",
     {{4}, Exactly(Tensor::FromVector<int32_t>({3}, {2, 0, 2}))},
     OF(Gather(x[0], x[1]))},
    {"ScatterAdd", {{2, 3, 2}, Below({2, 3}, 4)}, OF(ScatterAdd(x[0], x[1], 5))},
    {"FlatNonZero", {Below({2, 3, 4}, 2)}, OF(FlatNonZero(x[0])), /*variable_axis=*/0},
    {"GatherAtFlatNonZero",
     {{5, 3}, ThreeOfFive()},
     OF(OnlyRows(x[0], FlatNonZero(x[1]))),
     /*variable_axis=*/0},
    {"ShuffleChannels", {{2, 6, 2, 2}}, OF(ShuffleChannels(x[0], 2), ShuffleChannels(x[0], 3))},
    {"Tile", {{2, 3, 4}}, OF(Tile(x[0], 0, 2), Tile(x[0], 1, 3), Tile(x[0], -1, 2))},
    {"TileOnce", {{2, 3, 4}}, OF(Tile(x[0], 1, 1))},
    {"TopK", {Fixed({2, 5, 3})}, OF(OutputsOf(TopK(x[0], 1, 2)))},
    {"TopKOfTheLastAxis", {Fixed({2, 5, 3})}, OF(OutputsOf(TopK(x[0], -1, 1)))},
};
TEST_ROWS(Indexing);

}  // namespace
}  // namespace caffe::graph
