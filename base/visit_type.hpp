// Dispatch from a run-time element type to a C++ type:
//   VisitReal(x.type(), [&](auto zero) { using T = decltype(zero); ... });
#pragma once

#include "base/check.hpp"
#include "base/element_type.hpp"

namespace caffe {

// Calls `visitor` with a float or a double zero. Throws for any other type.
template <typename Visitor>
decltype(auto) VisitReal(ElementType type, Visitor&& visitor) {
  if (type == ElementType::kFloat64) {
    return visitor(double{});
  }
  DOPPIO_REQUIRE(type == ElementType::kFloat32, "expected float32 or float64, not {}.",
                 NameOf(type));
  return visitor(float{});
}

// Calls `visitor` with a zero of any element type.
template <typename Visitor>
decltype(auto) VisitType(ElementType type, Visitor&& visitor) {
  switch (type) {
    case ElementType::kInt8:
      return visitor(int8_t{});
    case ElementType::kUint8:
      return visitor(uint8_t{});
    case ElementType::kInt32:
      return visitor(int32_t{});
    case ElementType::kUint32:
      return visitor(uint32_t{});
    case ElementType::kInt64:
      return visitor(int64_t{});
    case ElementType::kFloat16:
      return visitor(Float16{});
    case ElementType::kBFloat16:
      return visitor(BFloat16{});
    case ElementType::kBool:
      return visitor(bool{});
    case ElementType::kInt16:
      return visitor(int16_t{});
    case ElementType::kUint16:
      return visitor(uint16_t{});
    case ElementType::kUint64:
      return visitor(uint64_t{});
    default:
      return VisitReal(type, visitor);
  }
}

}  // namespace caffe
