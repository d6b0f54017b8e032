#include "graph/ops/indexing/tile.hpp"

#include "base/check.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"

namespace caffe::graph {
namespace {

class TileOp final : public Operation {
 public:
  TileOp(int axis, int64_t repeats) : axis_(axis), repeats_(repeats) {}

  const char* name() const override { return "Tile"; }
  std::string attributes() const override {
    return fmt::format("axis={} repeats={}", axis_, repeats_);
  }
  Types Infer(const Values& x) const override { return {{Tiled(x[0].shape()), x[0].element()}}; }
  Tensors Run(const Call& x) const override {
    const Shape copies = Copies(x[0].shape());
    const Tensor one = x.context().Reshaped(x[0], copies.With(1, 1));
    return {x.context().Plain(one.Broadcast(copies)).Reshape(Tiled(x[0].shape()))};
  }
  Values Gradient(const Backprop& node) const override {
    const Shape copies = Copies(node.x[0].shape());
    return {Reshape(SumTo(Reshape(node.dy[0], copies), copies.With(1, 1)), node.x[0].shape())};
  }

 private:
  Shape Tiled(const Shape& x) const { return x.With(axis_, Shape{x[axis_], repeats_}.count()); }
  // The result as (outer, repeats, inner).
  Shape Copies(const Shape& x) const { return {x.count(0, axis_), repeats_, x.count(axis_)}; }

  int axis_;
  int64_t repeats_;
};

}  // namespace

Value Tile(Value x, int axis, int64_t repeats) {
  return Apply<TileOp>({x}, x.shape().Axis(axis), repeats);
}

}  // namespace caffe::graph
