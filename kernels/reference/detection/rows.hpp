#pragma once

#include <cstdint>
#include <vector>

#include "kernels/context.hpp"

namespace caffe::kernels::reference {

// `values` as a matrix of `width` columns: a result whose length was not known beforehand.
template <typename T>
Tensor RowsOf(const Context& context, const std::vector<T>& values, int64_t width,
              ElementType type) {
  const Shape shape = {static_cast<int64_t>(values.size()) / width, width};
  Tensor rows = context.Empty(shape, type);
  rows.CopyFrom(Tensor::Borrow(const_cast<T*>(values.data()), shape, ElementTypeOf<T>()));
  return rows;
}

}  // namespace caffe::kernels::reference
