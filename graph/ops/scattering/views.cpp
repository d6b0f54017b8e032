#include "graph/ops/scattering/views.hpp"

#include <functional>
#include <string>
#include <utility>

#include "base/check.hpp"
#include "graph/ops/shape.hpp"

namespace caffe::graph {
namespace {

// Some elements of a tensor, none of them twice.
struct View {
  const char* name;
  std::string attributes;
  Shape shape;
  std::function<Tensor(const Tensor&)> of;
};

// Zeros, with the input where the view is.
class SpreadOp final : public Operation {
 public:
  SpreadOp(View view, const Shape& whole) : view_(std::move(view)), whole_(whole) {}

  const char* name() const override { return "Spread"; }
  std::string attributes() const override { return view_.attributes; }
  Types Infer(const Values& x) const override { return {{whole_, x[0].element()}}; }
  Tensors Run(const Call& x) const override {
    const Layout layout = x[0].rank() == whole_.rank() ? x[0].layout() : Layout::kPlain;
    const Tensor y = x.context().Zeros(whole_, x[0].type(), layout);
    view_.of(y).CopyFrom(x[0]);
    return {y};
  }

 private:
  View view_;
  Shape whole_;
};

class ViewOp final : public Operation {
 public:
  explicit ViewOp(View view) : view_(std::move(view)) {}

  const char* name() const override { return view_.name; }
  std::string attributes() const override { return view_.attributes; }
  Types Infer(const Values& x) const override { return {{view_.shape, x[0].element()}}; }
  Tensors Run(const Call& x) const override { return {view_.of(x[0])}; }
  Values Gradient(const Backprop& node) const override {
    return {Apply<SpreadOp>({node.dy[0]}, view_, node.x[0].shape())};
  }
  bool is_view() const override { return true; }

 private:
  View view_;
};

Shape WithoutAxis(const Shape& shape, int axis) {
  return shape.Sub(0, axis).Append(shape.Sub(axis + 1));
}

}  // namespace

Value Every(Value x, int axis, int64_t first, int64_t step, int64_t count) {
  if (step == 1 || count <= 1) {
    return count == x.size(axis) ? x : Slice(x, axis, count == 0 ? 0 : first, count);
  }
  const auto of = [=](const Tensor& whole) { return whole.Every(axis, first, step, count); };
  return Apply<ViewOp>({x},
                       View{"Every", fmt::format("axis={} first={} step={}", axis, first, step),
                            x.shape().With(axis, count), of});
}

Value Reversed(Value x, int axis) { return Every(x, axis, x.size(axis) - 1, -1, x.size(axis)); }

Value SliceAt(Value x, int axis, int64_t position) {
  const Shape shape = WithoutAxis(x.shape(), axis);
  const auto of = [=](const Tensor& whole) {
    return whole.Slice(axis, position, 1).Strided(shape, WithoutAxis(whole.strides(), axis));
  };
  return Apply<ViewOp>(
      {x}, View{"SliceAt", fmt::format("axis={} position={}", axis, position), shape, of});
}

Value Diagonal(Value x, int axis, int later_axis) {
  DOPPIO_REQUIRE(axis < later_axis && x.size(axis) == x.size(later_axis),
                 "axes {} and {} of {} have no diagonal.", axis, later_axis, x.shape());
  const Shape shape = WithoutAxis(x.shape(), later_axis);
  const auto of = [=](const Tensor& whole) {
    const Shape& strides = whole.strides();
    const int64_t step = shape[axis] > 1 ? strides[axis] + strides[later_axis] : 1;
    return whole.Strided(shape, WithoutAxis(strides, later_axis).With(axis, step));
  };
  return Apply<ViewOp>({x},
                       View{"Diagonal", fmt::format("axes={},{}", axis, later_axis), shape, of});
}

}  // namespace caffe::graph
