// Tensors of integers that stand for real numbers.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/convert_element.hpp"
#include "base/tensor.hpp"
#include "base/threads.hpp"
#include "base/visit_type.hpp"

namespace caffe {
namespace {

// Calls `visitor` with a zero of a type that can be quantised to.
template <typename Visitor>
void VisitQuantized(ElementType type, Visitor&& visitor) {
  if (type == ElementType::kInt8) {
    visitor(int8_t{});
  } else if (type == ElementType::kUint8) {
    visitor(uint8_t{});
  } else {
    DOPPIO_REQUIRE(type == ElementType::kInt32,
                   "a quantized tensor holds int8, uint8 or int32, not {}.", NameOf(type));
    visitor(int32_t{});
  }
}

// to = map(from, scale, zero_point) at each position of two plain tensors.
template <typename To, typename From, typename Map>
void MapWithScales(const Tensor& to, const Tensor& from, const Quantization& quantization,
                   Map map) {
  const auto scales = static_cast<int64_t>(quantization.scales.size());
  const int64_t run = scales == 1 ? from.count() : from.shape().count(quantization.axis + 1);
  To* const results = to.data<To>();
  const From* const values = from.data<From>();
  ParallelFor(from.count(), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end;) {
      const float scale = quantization.scales[i / run % scales];
      const double zero_point = quantization.zero_points[i / run % scales];
      for (const int64_t stop = std::min(end, (i / run + 1) * run); i < stop; ++i) {
        results[i] = map(values[i], scale, zero_point);
      }
    }
  });
}

// Adds the scale and zero point that spread `values` over the range of `type`.
void AppendFit(const Tensor& values, ElementType type, Quantization* quantization) {
  const Tensor reals = values.To(ElementType::kFloat32);
  const float* const first = reals.data<float>();
  double low = 0;
  double high = 0;
  std::for_each(first, first + reals.count(), [&](double value) {
    DOPPIO_REQUIRE(std::isfinite(value), "cannot quantize the value {}.", value);
    low = std::min(low, value);
    high = std::max(high, value);
  });
  const bool symmetric = type == ElementType::kInt8;
  const auto step = static_cast<float>(symmetric ? std::max(-low, high) / 127 : (high - low) / 255);
  const float scale = std::isnormal(step) ? step : 1;
  quantization->scales.push_back(scale);
  quantization->zero_points.push_back(
      symmetric ? 0 : ConvertElement<uint8_t>(std::nearbyint(-low / scale)));
}

}  // namespace

Tensor Tensor::WithQuantization(Quantization quantization) const {
  const size_t scales = quantization.scales.size();
  quantization.axis = scales == 1 ? 0 : shape_.Axis(quantization.axis);
  DOPPIO_REQUIRE(
      scales == 1 || static_cast<int64_t>(scales) == shape_[quantization.axis],
      "there are {} scales for axis {} of {}. Give one for each position, or one for all.", scales,
      quantization.axis, shape_);
  DOPPIO_REQUIRE(quantization.zero_points.empty() || quantization.zero_points.size() == scales,
                 "there are {} zero points for {} scales. Give one for each, or none.",
                 quantization.zero_points.size(), scales);
  quantization.zero_points.resize(scales);
  for (const float scale : quantization.scales) {
    DOPPIO_REQUIRE(scale > 0 && std::isfinite(scale), "a scale must be above 0 and finite, not {}.",
                   scale);
  }
  VisitQuantized(type_, [&](auto zero) {
    for (const int32_t point : quantization.zero_points) {
      DOPPIO_REQUIRE(ConvertElement<decltype(zero)>(point) == point,
                     "the zero point {} is outside the range of {}.", point, NameOf(type_));
    }
  });
  Tensor view = *this;
  view.quantization_ = std::make_shared<const Quantization>(std::move(quantization));
  return view;
}

Tensor Tensor::WithoutQuantization() const {
  Tensor view = *this;
  view.quantization_ = nullptr;
  return view;
}

Tensor Tensor::Quantize(ElementType type, Quantization quantization) const {
  Tensor integers = Empty(shape_, type).WithQuantization(std::move(quantization));
  VisitQuantized(type, [&](auto zero) {
    using Integer = decltype(zero);
    MapWithScales<Integer, float>(
        integers, To(ElementType::kFloat32), *integers.quantization_,
        [](float real, float scale, double zero_point) {
          return ConvertElement<Integer>(std::nearbyint(real / scale) + zero_point);
        });
  });
  return integers;
}

Tensor Tensor::Dequantize() const {
  if (!quantization_) {
    return To(ElementType::kFloat32);
  }
  // Checked again, as Strided may have moved the axis.
  const Tensor integers = To(type_).WithQuantization(*quantization_);
  Tensor reals = Empty(shape_, ElementType::kFloat32);
  VisitQuantized(type_, [&](auto zero) {
    MapWithScales<float, decltype(zero)>(
        reals, integers, *quantization_, [](auto integer, float scale, double zero_point) {
          return static_cast<float>((integer - zero_point) * scale);
        });
  });
  return reals;
}

int Tensor::scaled_axis() const {
  return quantization_ && quantization_->scales.size() != 1 ? quantization_->axis : -1;
}

Tensor Tensor::WithScaledAxis(int axis) const {
  return WithQuantization({quantization_->scales, quantization_->zero_points, axis});
}

Tensor Tensor::WithScalesAt(int64_t first, int64_t step) const {
  Quantization picked = {{}, {}, quantization_->axis};
  for (int64_t i = 0; i < shape_[picked.axis]; ++i) {
    picked.scales.push_back(quantization_->scales[first + i * step]);
    picked.zero_points.push_back(quantization_->zero_points[first + i * step]);
  }
  return WithQuantization(std::move(picked));
}

Quantization FitQuantization(const Tensor& values, ElementType type) {
  return FitQuantization(values.Broadcast(Shape{1}.Append(values.shape())), type, 0);
}

Quantization FitQuantization(const Tensor& values, ElementType type, int axis) {
  DOPPIO_REQUIRE(type == ElementType::kInt8 || type == ElementType::kUint8,
                 "scales are fitted for int8 or uint8, not {}.", NameOf(type));
  Quantization quantization = {{}, {}, values.shape().Axis(axis)};
  for (int64_t position = 0; position < values.size(axis); ++position) {
    AppendFit(values.Slice(axis, position, 1), type, &quantization);
  }
  return quantization;
}

}  // namespace caffe
