#include "graph/ops/random.hpp"

#include "base/check.hpp"
#include "kernels/sampling.hpp"

namespace caffe::graph {
namespace {

class DropoutOp final : public Operation {
 public:
  DropoutOp(double ratio, double gain) : ratio_(ratio), gain_(gain) {}

  const char* name() const override { return "Dropout"; }
  std::string attributes() const override { return fmt::format("ratio={:g}", ratio_); }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override {
    return {kernels::Drop(x.context(), x[0], ratio_, gain_, StreamOf(x[1]))};
  }
  Values Gradient(const Backprop& node) const override {
    return {Dropout(node.dy[0], node.x[1], ratio_, gain_)};
  }

 private:
  double ratio_;
  double gain_;
};

}  // namespace

Type RandomKeyType() { return {{}, ElementType::kInt64}; }

Tensor KeyOf(Random stream) {
  return Tensor::FromVector<int64_t>({}, {static_cast<int64_t>(stream.state())});
}

Random StreamOf(const Tensor& key) { return Random(*key.data<int64_t>()); }

Value Dropout(Value x, Value key, double ratio, double gain) {
  return Apply<DropoutOp>({x, key}, ratio, gain);
}

}  // namespace caffe::graph
