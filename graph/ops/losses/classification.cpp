#include "graph/ops/losses/classification.hpp"

#include <utility>

#include "base/check.hpp"

namespace caffe::graph {
namespace {

class OneHotOp final : public Operation {
 public:
  OneHotOp(const Shape& shape, LabelAttributes labels)
      : shape_(shape), labels_(std::move(labels)) {}

  const char* name() const override { return "OneHot"; }
  std::string attributes() const override { return fmt::format("axis={}", labels_.axis); }
  Types Infer(const Values& x) const override { return {{shape_, x[0].element()}}; }
  Tensors Run(const Call& x) const override {
    return {
        labels_.WithAdvice([&] { return kernels::OneHot(x.context(), labels_.Of(x[0]), shape_); })};
  }
  Values Gradient(const Backprop& node) const override { return {}; }

 private:
  Shape shape_;
  LabelAttributes labels_;
};

class TopKAccuracyOp final : public Operation {
 public:
  TopKAccuracyOp(int64_t top_k, LabelAttributes labels)
      : top_k_(top_k), labels_(std::move(labels)) {}

  const char* name() const override { return "TopKAccuracy"; }
  std::string attributes() const override {
    return fmt::format("axis={} k={}", labels_.axis, top_k_);
  }
  Types Infer(const Values& x) const override {
    return {{Shape(), x[0].element()}, {Shape{x[0].size(labels_.axis)}, x[0].element()}};
  }
  Tensors Run(const Call& x) const override {
    const kernels::Accuracies accuracies = labels_.WithAdvice(
        [&] { return kernels::TopKAccuracy(x.context(), x[0], labels_.Of(x[1]), top_k_); });
    return {accuracies.overall, accuracies.by_class};
  }
  Values Gradient(const Backprop& node) const override { return {}; }

 private:
  int64_t top_k_;
  LabelAttributes labels_;
};

}  // namespace

Value OneHot(Value labels, const Shape& shape, const LabelAttributes& attributes) {
  return Apply<OneHotOp>({labels}, shape, attributes);
}

Accuracies TopKAccuracy(Value scores, Value labels, int64_t top_k,
                        const LabelAttributes& attributes) {
  const Values y = ApplyAll<TopKAccuracyOp>({scores, labels}, top_k, attributes);
  return {y[0], y[1]};
}

}  // namespace caffe::graph
