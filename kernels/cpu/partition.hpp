// Cutting a range into even pieces.
#pragma once

#include <algorithm>
#include <cstdint>

namespace caffe::kernels::cpu {

inline int64_t CeilDivide(int64_t a, int64_t b) { return (a + b - 1) / b; }
inline int64_t RoundUp(int64_t a, int64_t unit) { return CeilDivide(a, unit) * unit; }

// Into how many parts a sum of `terms` is cut, so that none has more than `most` and the threads
// get equally many. The rounding error of a float sum grows with its length, so each is summed
// apart.
inline int PartsOfSum(int64_t terms, int64_t most, int threads) {
  return static_cast<int>(RoundUp(CeilDivide(terms, most), threads));
}

struct Span {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
  bool Has(int64_t index) const { return begin <= index && index < end; }

  // Piece `index` of `count`, cut at multiples of `unit`. It may be empty.
  Span Piece(int64_t index, int64_t count, int64_t unit = 1) const {
    const int64_t units = CeilDivide(size(), unit);
    return {std::min(begin + units * index / count * unit, end),
            std::min(begin + units * (index + 1) / count * unit, end)};
  }

  // Calls body(piece) for the fewest even pieces of at most `most`, a multiple of `unit`.
  template <typename Body>
  void ForPieces(int64_t most, int64_t unit, const Body& body) const {
    const int64_t count = CeilDivide(size(), most);
    for (int64_t index = 0; index < count; ++index) {
      body(Piece(index, count, unit));
    }
  }
};

}  // namespace caffe::kernels::cpu
