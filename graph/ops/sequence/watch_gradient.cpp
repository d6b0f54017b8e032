#include "graph/ops/sequence/watch_gradient.hpp"

#include <utility>

namespace caffe::graph {
namespace {

class WatchOp final : public Operation {
 public:
  explicit WatchOp(GradientWatcher watcher) : watcher_(std::move(watcher)) {}

  const char* name() const override { return "Watch"; }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override {
    watcher_(x.context(), x[0]);
    return {x[0]};
  }
  int aliased_input() const override { return 0; }
  bool is_pure() const override { return false; }

 private:
  GradientWatcher watcher_;
};

class WatchGradientOp final : public Operation {
 public:
  explicit WatchGradientOp(GradientWatcher watcher) : watcher_(std::move(watcher)) {}

  const char* name() const override { return "WatchGradient"; }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override { return {x[0]}; }
  Values Gradient(const Backprop& node) const override {
    return {Apply<WatchOp>(node.dy, watcher_)};
  }
  bool is_view() const override { return true; }

 private:
  GradientWatcher watcher_;
};

}  // namespace

Value WatchGradient(Value x, GradientWatcher watcher) {
  return Apply<WatchGradientOp>({x}, std::move(watcher));
}

}  // namespace caffe::graph
