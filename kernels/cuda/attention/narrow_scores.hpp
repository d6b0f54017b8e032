// What the forward and the backward kernels in bfloat16 share.
#pragma once

#include "kernels/cuda/attention/attention_scores.hpp"
#include "kernels/cuda/attention/narrow_products.hpp"
#include "kernels/cuda/powers.hpp"

namespace caffe::kernels::cuda {

// What a kernel is compiled for. A plain one has no mask and no dropout, and scales its products
// only inside their exponentials.
template <int kTileCount, bool kIsPlain>
struct NarrowForm {
  using Rows = NarrowRows<kTileCount>;
  static constexpr int kColumns = kTileCount * kTileColumns;
  static constexpr bool kPlain = kIsPlain;

  // A step's rows of two matrices.
  struct Step {
    DOPPIO_IN_BLOCK void StartLoading(const Block& block, const HeadMatrix<BFloat16>& a,
                                      const HeadMatrix<BFloat16>& b, int top) {
      first.StartLoading(block, a, top);
      second.StartLoading(block, b, top);
    }

    Rows first;
    Rows second;
  };

  // For ForEachBlock. The usual form is held to the registers of `blocks` blocks.
  static constexpr int AtOnce(int blocks) { return kTileCount == 1 && kPlain ? blocks : 1; }

  DOPPIO_IN_BLOCK static void Score(const Block& block, const Attending<BFloat16>& x,
                                    const ScoreTile& tile, NarrowScores& dots) {
    kPlain ? x.Hide(block, tile, dots) : x.Score(block, tile, dots);
  }
  // What Score has yet to be multiplied by.
  DOPPIO_IN_BLOCK static float ScaleLeft(const Attending<BFloat16>& x) {
    return kPlain ? x.scale : 1;
  }
  DOPPIO_IN_BLOCK static void Drop(const Block& block, const Attending<BFloat16>& x,
                                   const ScoreTile& tile, NarrowScores& sums) {
    if constexpr (!kPlain) {
      x.Drop(block, tile, sums);
    }
  }
};

// Calls `visit` with the NarrowForm for x.
template <typename Visitor>
void VisitNarrowForm(const AttentionInputs& x, const Visitor& visit) {
  const bool plain = !x.mask.defined() && x.settings.dropout_ratio == 0 &&
                     static_cast<float>(x.settings.scale) > 0;
  if (std::max(x.keys.size(3), x.values.size(3)) <= kTileColumns) {
    plain ? visit(NarrowForm<1, true>()) : visit(NarrowForm<1, false>());
  } else {
    plain ? visit(NarrowForm<2, true>()) : visit(NarrowForm<2, false>());
  }
}

// What the forward pass leaves of a query's softmax.
struct alignas(8) QueryStatistics {
  DOPPIO_IN_BLOCK float Weight(float score, float scale_left) const {
    return PowerOfTwo((score - largest) * (scale_left * kLog2OfE) + log_of_inverse_total);
  }

  float largest;
  float log_of_inverse_total;  // To base 2.
};

}  // namespace caffe::kernels::cuda
