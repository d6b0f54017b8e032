// ONNX's RotaryEmbedding: pairs of a head's features turn by angles that depend on the position.
#include "graph/ops/elementwise.hpp"
#include "graph/ops/indexing/gather.hpp"
#include "layers/operators/attention/heads.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

// The cosines or the sines, as (N, 1, L, pairs), to broadcast to `pairs`: (N, heads, L, pairs).
Value RotationFactors(const Node& node, int input, const Shape& pairs) {
  constexpr int kPositions = 3;
  const Value cache = node.real(input);
  const Value factors =
      node.has_input(kPositions) ? graph::Gather(cache, node.input(kPositions)) : cache;
  const Shape shape = factors.shape();
  DOPPIO_REQUIRE(shape.rank() == 3 && (shape[0] == 1 || shape[0] == pairs[0]) &&
                     (shape[1] == 1 || shape[1] == pairs[2]) && shape[2] == pairs[3],
                 "its cache of {} gives factors of {}, but it needs {}.", cache.shape(), shape,
                 Shape{pairs[0], pairs[2], pairs[3]});
  return graph::Reshape(factors, {shape[0], 1, shape[1], shape[2]});
}

// Turns all the features of x: (N, heads, L, E). A pair is two neighbours if they are interleaved,
// and otherwise one from each half.
Value Rotated(const Node& node, Value x) {
  const Shape pairs = x.shape().With(3, x.size(3) / 2);
  const bool interleaved = node.Flag("interleaved");
  const auto by_pair = [&](Value each, int64_t members) {
    return interleaved ? graph::Reshape(each, each.shape().With(3, pairs[3]).Append(members))
                       : each;
  };
  const Value cos = by_pair(RotationFactors(node, 1, pairs), 1);
  const Value sin = by_pair(RotationFactors(node, 2, pairs), 1);
  const int64_t half = interleaved ? 1 : pairs[3];
  const Values parts = graph::Split(by_pair(x, 2), -1, {half, half});
  const Values turned = {parts[0] * cos - parts[1] * sin, parts[0] * sin + parts[1] * cos};
  return graph::Reshape(graph::Concat(turned, -1), x.shape());
}

Values LowerRotaryEmbedding(const Node& node) {
  const Value x = SplitHeads(node, 0, "num_heads");
  const int64_t features = x.size(3);
  const int64_t asked = node.Int("rotary_embedding_dim", 0);
  const int64_t turning = asked == 0 ? features : asked;
  DOPPIO_REQUIRE(turning >= 0 && turning <= features && turning % 2 == 0,
                 "it cannot turn {} of the {} features of a head in pairs.", turning, features);
  if (turning == features) {
    return {MergeHeadsLikeInput(node, Rotated(node, x))};
  }
  const Values parts = graph::Split(x, 3, {turning, features - turning});
  return {MergeHeadsLikeInput(node, graph::Concat({Rotated(node, parts[0]), parts[1]}, 3))};
}

const Registration kRotaryEmbedding({
    {"RotaryEmbedding",
     LowerRotaryEmbedding,
     4,
     {"interleaved", "num_heads", "rotary_embedding_dim"}},
});

}  // namespace
}  // namespace caffe::operators
