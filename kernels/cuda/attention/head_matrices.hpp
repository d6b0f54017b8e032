// Tensors of (items, heads, positions, features), as attention's kernels read and write them.
#pragma once

#include "kernels/cuda/attention/warp_sums.hpp"
#include "kernels/cuda/stored.hpp"

namespace caffe::kernels::cuda {

// A row for each position, and a column for each feature.
template <typename S>
struct HeadMatrix {
  DOPPIO_IN_BLOCK S& operator()(int row, int column) const {
    return first[row * row_stride + column * column_stride];
  }

  template <int kColumns>
  DOPPIO_IN_BLOCK void Store(const Block& block, int top, int left,
                             const WarpSums<kColumns>& sums) const {
    const int column = left + sums.Column(block, 0);
    DOPPIO_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int row = top + sums.Row(block, half);
      const int width = row < rows ? columns - column : 0;
      S* const to = first + row * row_stride + column * column_stride;
      if (fills_packs) {
        DOPPIO_UNROLL
        for (int k = 0; k < kColumns; k += 8) {
          const float* const pair = sums.at[k / 8] + 2 * half;
          if (k < width) {
            *reinterpret_cast<Pack<S, 2>*>(to + k) = RoundTo<S, 2>({{pair[0], pair[1]}});
          }
        }
      } else {
        DOPPIO_UNROLL
        for (int i = 0; i < sums.kCount; ++i) {
          const int k = sums.Column({}, i);
          if (sums.Half(i) == half && k < width) {
            to[k * column_stride] = RoundTo<S>(sums[i]);
          }
        }
      }
    }
  }

  S* first;
  int64_t row_stride;
  int64_t column_stride;
  int rows;
  int columns;
  bool fills_packs;  // Whether its rows are whole, aligned pieces of 16 bytes.
};

inline bool HeadsFillPacks(const Tensor& x) {
  const int64_t width = 16 / SizeOf(x.type());
  const Shape& strides = x.strides();
  return strides[3] == 1 && reinterpret_cast<uintptr_t>(x.raw_data()) % 16 == 0 &&
         (x.size(3) | strides[0] | strides[1] | strides[2]) % width == 0;
}

template <typename S>
class HeadMatrices {
 public:
  HeadMatrices() = default;
  // Undefined if x is.
  HeadMatrices(const Context& context, const Tensor& x) {
    if (x.defined()) {
      const Shape& strides = x.strides();
      first_ = {
          Elements<S>(context, x),     strides[2],       strides[3], static_cast<int>(x.size(2)),
          static_cast<int>(x.size(3)), HeadsFillPacks(x)};
      item_stride_ = strides[0];
      head_stride_ = strides[1];
    }
  }

  DOPPIO_IN_BLOCK bool defined() const { return first_.first != nullptr; }
  DOPPIO_IN_BLOCK HeadMatrix<S> operator()(int item, int head) const {
    HeadMatrix<S> matrix = first_;
    matrix.first += item * item_stride_ + head * head_stride_;
    return matrix;
  }

 private:
  HeadMatrix<S> first_ = {};
  int64_t item_stride_ = 0;
  int64_t head_stride_ = 0;
};

}  // namespace caffe::kernels::cuda
