#include "graph/ops/vision/resampling.hpp"

#include "base/check.hpp"

namespace caffe::graph {
namespace {

using kernels::Interpolation;

const char* ResizeAttributes(Interpolation interpolation) {
  // In the order of Interpolation.
  constexpr const char* kModes[] = {"mode=nearest", "mode=linear align_corners",
                                    "mode=linear half_pixel", "mode=linear asymmetric"};
  return kModes[static_cast<int>(interpolation)];
}

Shape ResizedShape(const Shape& images, const Shape& size) {
  DOPPIO_REQUIRE(images.rank() == 4 && size.rank() == 2, "cannot resize images of {} to {}.",
                 images, size);
  return images.Sub(0, 2).Append(size);
}

// dy -> dx, of `shape`.
class ResizeGradientOp final : public Operation {
 public:
  ResizeGradientOp(const Shape& shape, Interpolation interpolation)
      : shape_(shape), interpolation_(interpolation) {}

  const char* name() const override { return "ResizeGradient"; }
  std::string attributes() const override { return ResizeAttributes(interpolation_); }
  Types Infer(const Values& x) const override { return {{shape_, x[0].element()}}; }
  Tensors Run(const Call& x) const override {
    return {kernels::ResampleGradient(x.context(), interpolation_, x[0], shape_)};
  }

 private:
  Shape shape_;
  Interpolation interpolation_;
};

class ResizeOp final : public Operation {
 public:
  ResizeOp(const Shape& shape, Interpolation interpolation)
      : shape_(shape), interpolation_(interpolation) {}

  const char* name() const override { return "Resize"; }
  std::string attributes() const override { return ResizeAttributes(interpolation_); }
  Types Infer(const Values& x) const override { return {{shape_, x[0].element()}}; }
  Tensors Run(const Call& x) const override {
    return {kernels::Resample(x.context(), interpolation_, x[0], shape_)};
  }
  Values Gradient(const Backprop& node) const override {
    return {Apply<ResizeGradientOp>({node.dy[0]}, node.x[0].shape(), interpolation_)};
  }

 private:
  Shape shape_;
  Interpolation interpolation_;
};

// dy, positions -> dx.
class TakePixelsOp final : public Operation {
 public:
  const char* name() const override { return "TakePixels"; }
  Types Infer(const Values& x) const override { return {{x[1].shape(), x[0].element()}}; }
  Tensors Run(const Call& x) const override {
    return {kernels::TakePixels(x.context(), x[0], x[1])};
  }
};

class PlacePixelsOp final : public Operation {
 public:
  explicit PlacePixelsOp(const Shape& shape) : shape_(shape) {}

  const char* name() const override { return "PlacePixels"; }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(x[1].shape() == x[0].shape(), "positions of {} do not fit images of {}.",
                   x[1].shape(), x[0].shape());
    return {{shape_, x[0].element()}};
  }
  Tensors Run(const Call& x) const override {
    return {kernels::PlacePixels(x.context(), x[0], x[1], shape_)};
  }
  Values Gradient(const Backprop& node) const override {
    return {Apply<TakePixelsOp>({node.dy[0], node.x[1]})};
  }

 private:
  Shape shape_;
};

}  // namespace

Value Resize(Value x, const Shape& size, Interpolation interpolation) {
  return Apply<ResizeOp>({x}, ResizedShape(x.shape(), size), interpolation);
}

Value PlacePixels(Value x, Value positions, const Shape& size) {
  return Apply<PlacePixelsOp>({x, positions}, ResizedShape(x.shape(), size));
}

}  // namespace caffe::graph
