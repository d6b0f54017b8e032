#include "exchange/strict/compose/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/check.hpp"
#include "exchange/layer_options.hpp"
#include "exchange/strict/compose/rearranging.hpp"

namespace caffe::compose {
namespace {

// One operation, as each of the layers that can do it spells it.
struct Spelling {
  const char* eltwise;
  const char* broadcasting_type;
  bool adds;
};
constexpr Spelling kAdding = {"", "Bias", true};
constexpr Spelling kMultiplying = {"operation: PROD", "Scale", false};

// A constant factor and a constant bias, in either order, are one Scale layer. That reads better,
// and more toolchains have it than have Bias. Undefined unless `next` is the second of such a pair.
Operand AsOneScale(NetBuilder& net, const Spelling& spelling, const Operand& x, const Operand& next,
                   int axis, Constants constants) {
  const Maker* const earlier = net.MakerOf(x, spelling.adds ? "Scale" : "Bias");
  const bool learns = constants == Constants::kLearned;
  if (earlier == nullptr || earlier->bottoms.size() != 1 || earlier->weights.size() != 1 ||
      earlier->weights[0].shape() != next.shape || earlier->learns != learns ||
      axis != (spelling.adds ? earlier->param.scale_param().axis()
                             : earlier->param.bias_param().axis())) {
    return {};
  }
  const Operand first(earlier->weights[0]);
  const std::vector<Tensor> weights = {(spelling.adds ? first : next).constant,
                                       (spelling.adds ? next : Product(net, first, next)).constant};
  const std::string options =
      fmt::format("axis: {} num_axes: {} bias_term: true", axis, next.rank());
  return learns ? net.Add("Scale", earlier->bottoms, options, weights)
                : net.AddFixed("Scale", earlier->bottoms, options, weights);
}

// Scale and Bias line the smaller operand up with consecutive axes of the larger.
Operand Broadcasting(NetBuilder& net, const Spelling& spelling, const Operand& large,
                     const Operand& small, Constants constants) {
  const Shape& full = large.shape;
  const Shape padded = Shape::Filled(full.rank() - small.rank(), 1).Append(small.shape);
  // A blob whose first size is 1 may well have a batch of 1.
  const bool has_batch =
      !small.is_constant() && small.rank() == full.rank() && padded[0] == full[0];
  int first = 0;
  int last = full.rank();
  while (!has_batch && first < last && padded[first] == 1) {
    ++first;
  }
  while (last > first + 1 && padded[last - 1] == 1) {
    --last;
  }
  const Operand operand =
      Expanded(net, Reshaped(net, small, padded.Sub(first, last)), full.Sub(first, last));
  const int start = first == last ? 0 : first;
  const std::string axis = fmt::format("axis: {}", start);
  if (!operand.is_constant()) {
    return operand.shape == full ? net.Add("Eltwise", {large, operand}, spelling.eltwise)
                                 : net.Add(spelling.broadcasting_type, {large, operand}, axis);
  }
  if (Operand y = AsOneScale(net, spelling, large, operand, start, constants); y.defined()) {
    return y;
  }
  const std::string options = fmt::format("{} num_axes: {}", axis, operand.rank());
  return constants == Constants::kLearned
             ? net.Add(spelling.broadcasting_type, {large}, options, {operand.constant})
             : net.AddFixed(spelling.broadcasting_type, {large}, options, {operand.constant});
}

Operand Combined(NetBuilder& net, const Spelling& spelling, const Operand& a, const Operand& b,
                 Constants constants) {
  if (a.shape == b.shape && !a.is_constant() && !b.is_constant()) {
    return net.Add("Eltwise", {a, b}, spelling.eltwise);
  }
  const auto weight = [](const Operand& x) {
    return std::tuple(!x.is_constant(), x.shape.count(), x.rank());
  };
  const bool swap = weight(b) > weight(a);
  const Operand& small = swap ? a : b;
  const Operand large = Expanded(net, swap ? b : a, small.shape);
  if (!small.is_constant() || small.shape.count() != 1) {
    return Broadcasting(net, spelling, large, small, constants);
  }
  const float value = small.constant.Item();
  return spelling.adds ? Powered(net, large, 1, value) : Powered(net, large, value, 0);
}

// Over the consecutive axes in [first, last).
Operand ReducedRun(NetBuilder& net, Reduction how, const Operand& x, int first, int last) {
  const int64_t count = x.shape.count(first, last);
  const Shape result =
      x.shape.Sub(0, first).Append(Shape::Filled(last - first, 1)).Append(x.shape.Sub(last));
  const std::string pool = how == Reduction::kMax ? "pool: MAX " : "pool: AVE ";
  if (x.rank() == 4 && first == 2 && last == 4 && how != Reduction::kSum) {
    return net.Add("Pooling", {x}, pool + "global_pooling: true");
  }
  if (last == x.rank() && how != Reduction::kMax) {
    const char* const operation = how == Reduction::kSum ? "SUM" : "MEAN";
    const std::string options = fmt::format("operation: {} axis: {}", operation, first);
    return Reshaped(net, net.Add("Reduction", {x}, options), result);
  }
  if (how == Reduction::kSum) {  // An average times the count would not keep whole numbers whole.
    const Operand lines =
        Reshaped(net, x, x.shape.Sub(0, first).Append(count).Append(x.shape.Sub(last)));
    RequireStorable({count});
    return Reshaped(
        net, Mixed(net, lines, first, Tensor::Full({1, count}, ElementType::kFloat32, 1)), result);
  }
  const Operand images = Reshaped(net, x, AsImageRows(x.shape, first, last));
  const Operand pooled =
      net.Add("Pooling", {images}, pool + SpatialOption("kernel_size", "kernel", {count, 1}, 0));
  return Reshaped(net, pooled, result);
}

Operand Inverse(const Operand& divisors) {
  RequireStorable(divisors.shape);
  std::vector<float> values = divisors.constant.ToVector<float>();
  for (float& value : values) {
    DOPPIO_REQUIRE(value == 0 || !std::isinf(1 / value),
                   "no layer divides, and the inverse of {} is too large to multiply by.", value);
    value = 1 / value;
  }
  return Operand(Tensor::FromVector(divisors.shape, values));
}

}  // namespace

bool IsAllZeros(const Operand& x) {
  if (!x.is_constant()) {
    return false;
  }
  RequireStorable(x.shape);
  const std::vector<float> values = x.constant.ToVector<float>();
  return std::all_of(values.begin(), values.end(), [](float value) { return value == 0; });
}

Operand Powered(NetBuilder& net, const Operand& x, float scale, float shift, float power) {
  if (scale == 1 && shift == 0 && power == 1) {
    return x;
  }
  // One Power layer does the work of two, if the first only scales and shifts.
  const Maker* const earlier = net.MakerOf(x, "Power");
  if (earlier != nullptr && earlier->param.power_param().power() == 1) {
    const PowerParameter& first = earlier->param.power_param();
    const float both_scales = scale * first.scale();
    const float both_shifts = scale * first.shift() + shift;
    if (std::isnormal(both_scales) && std::isfinite(both_shifts)) {
      return Powered(net, earlier->bottoms[0], both_scales, both_shifts, power);
    }
  }
  return net.Add("Power", {x},
                 fmt::format("scale: {} shift: {} power: {}", scale, shift + 0.0F, power));
}

// Not x times 0, which is NaN for an infinite x. Without the shift, OpenCV 4.6 merges the two
// layers wrongly.
Operand Filled(NetBuilder& net, const Operand& x, float value) {
  return Powered(net, net.Add("Power", {x}, "power: 0 shift: 1"), value, 0);
}

Operand BroadcastLike(NetBuilder& net, const Operand& x, const Operand& model) {
  if (!x.is_constant()) {
    return Expanded(net, x, model.shape);
  }
  return x.shape.count() == 1 ? Filled(net, model, x.constant.Item())
                              : Product(net, Filled(net, model, 1), x);
}

Operand Sum(NetBuilder& net, const Operand& a, const Operand& b, Constants constants) {
  return Combined(net, kAdding, a, b, constants);
}

Operand Product(NetBuilder& net, const Operand& a, const Operand& b, Constants constants) {
  return Combined(net, kMultiplying, a, b, constants);
}

Operand Difference(NetBuilder& net, const Operand& a, const Operand& b) {
  if (a.shape == b.shape && !a.is_constant() && !b.is_constant()) {
    return net.Add("Eltwise", {a, b}, "coeff: 1 coeff: -1");
  }
  return Sum(net, a, Negated(net, b));
}

Operand Quotient(NetBuilder& net, const Operand& a, const Operand& b) {
  return Product(net, a, b.is_constant() ? Inverse(b) : Powered(net, b, 1, 0, -1));
}

Operand Larger(NetBuilder& net, const Operand& a, const Operand& b) {
  if (a.is_constant() && !b.is_constant()) {
    return Larger(net, b, a);
  }
  const Operand first = Expanded(net, a, b.shape);
  return net.Add("Eltwise", {first, BroadcastLike(net, b, first)}, "operation: MAX");
}

Operand Negated(NetBuilder& net, const Operand& x) { return Powered(net, x, -1, 0); }

Operand Reduced(NetBuilder& net, Reduction how, const Operand& x, const Shape& axes) {
  const auto is_reduced = [&](int axis) { return std::count(axes.begin(), axes.end(), axis) > 0; };
  Operand y = x;
  for (int last = x.rank(); last > 0;) {
    int first = last;
    while (first > 0 && is_reduced(first - 1)) {
      --first;
    }
    if (first < last) {
      y = ReducedRun(net, how, y, first, last);
    }
    last = first - 1;
  }
  return y;
}

Operand Standardized(NetBuilder& net, const Operand& x, const Shape& axes, float eps) {
  const Operand centred = Difference(net, x, Reduced(net, Reduction::kMean, x, axes));
  const Operand squares = net.Add("Power", {centred}, "power: 2");
  const Operand variance = Reduced(net, Reduction::kMean, squares, axes);
  return Product(net, centred, Powered(net, variance, 1, eps, -0.5));
}

Operand BatchNormalized(NetBuilder& net, const Operand& x, const Tensor& mean,
                        const Tensor& variance, float eps, const std::string& more_options) {
  return net.Add("BatchNorm", {x}, fmt::format("eps: {} {}", eps, more_options),
                 {mean, variance, Tensor::Full({1}, ElementType::kFloat32, 1)});
}

}  // namespace caffe::compose
