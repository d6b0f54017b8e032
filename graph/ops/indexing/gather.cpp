#include "graph/ops/indexing/gather.hpp"

#include "base/check.hpp"
#include "kernels/indexing.hpp"

namespace caffe::graph {
namespace {

Shape GatheredShape(const Shape& x, Shape indices) { return indices.Append(x.Sub(1)); }

class GatherOp final : public Operation {
 public:
  const char* name() const override { return "Gather"; }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(x[0].rank() >= 1, "cannot pick rows of a scalar.");
    return {{GatheredShape(x[0].shape(), x[1].shape()), x[0].element()}};
  }
  Tensors Run(const Call& x) const override {
    const Tensor rows = kernels::Gather(x.context(), x[0], x[1]);
    return {x.context().Reshaped(rows, GatheredShape(x[0].shape(), x[1].shape()))};
  }
  Values Gradient(const Backprop& node) const override {
    return {ScatterAdd(node.dy[0], node.x[1], node.x[0].size(0))};
  }
};

class ScatterAddOp final : public Operation {
 public:
  explicit ScatterAddOp(int64_t rows) : rows_(rows) {}

  const char* name() const override { return "ScatterAdd"; }
  Types Infer(const Values& x) const override {
    const Shape terms = x[0].shape();
    const int leading = x[1].rank();
    DOPPIO_REQUIRE(leading <= terms.rank() && terms.Sub(0, leading) == x[1].shape(),
                   "indices of {} do not fit the first axes of {}.", x[1].shape(), terms);
    return {{Shape{rows_}.Append(terms.Sub(leading)), x[0].element()}};
  }
  Tensors Run(const Call& x) const override {
    const Shape flat = Shape{x[1].count()}.Append(x[0].shape().Sub(x[1].rank()));
    return {kernels::ScatterAdd(x.context(), x.context().Reshaped(x[0], flat), x[1], rows_)};
  }
  Values Gradient(const Backprop& node) const override { return {Gather(node.dy[0], node.x[1])}; }

 private:
  int64_t rows_;
};

class FlatNonZeroOp final : public Operation {
 public:
  const char* name() const override { return "FlatNonZero"; }
  Types Infer(const Values& x) const override {
    return {{Shape{x[0].count()}, ElementType::kInt64}};
  }
  Tensors Run(const Call& x) const override {
    const std::vector<double> elements = x[0].ToVector<double>();
    std::vector<int64_t> positions;
    for (size_t i = 0; i < elements.size(); ++i) {
      if (elements[i] != 0) {
        positions.push_back(i);
      }
    }
    return {Tensor::FromVector({static_cast<int64_t>(positions.size())}, positions)};
  }
  Values Gradient(const Backprop& node) const override { return {}; }
};

}  // namespace

Value Gather(Value x, Value indices) { return Apply<GatherOp>({x, indices}); }

Value ScatterAdd(Value x, Value indices, int64_t rows) {
  return Apply<ScatterAddOp>({x, indices}, rows);
}

Value FlatNonZero(Value x) { return Apply<FlatNonZeroOp>({x}); }

}  // namespace caffe::graph
