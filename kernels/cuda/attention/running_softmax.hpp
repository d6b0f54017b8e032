#pragma once

#include <cmath>

#include "kernels/cuda/attention/warp_sums.hpp"
#include "kernels/cuda/blocks/team.hpp"
#include "kernels/cuda/powers.hpp"

namespace caffe::kernels::cuda {

// The softmax of a lane's two queries, over the keys so far.
struct RunningSoftmax {
  // Turns the next scores into exp(scale (score - largest)). Earlier sums of such powers are then
  // to be multiplied by `correction`.
  template <int kKeys>
  DOPPIO_IN_BLOCK void Take(const Block& block, WarpSums<kKeys>& scores, float scale = 1) {
    const float gain = scale * kLog2OfE;
    float next[2] = {largest[0], largest[1]};
    DOPPIO_UNROLL
    for (int i = 0; i < scores.kCount; ++i) {
      next[scores.Half(i)] = Max<float>::Join(next[scores.Half(i)], scores[i]);
    }
    DOPPIO_UNROLL
    for (int half = 0; half < 2; ++half) {
      next[half] = JoinRow<Max<float>>(block, next[half]);
      correction[half] = PowerOfTwo(gain * (largest[half] - next[half]));
      largest[half] = next[half];
      own_total[half] *= correction[half];
    }
    DOPPIO_UNROLL
    for (int i = 0; i < scores.kCount; ++i) {
      scores[i] = PowerOfTwo(gain * (scores[i] - largest[scores.Half(i)]));
      own_total[scores.Half(i)] += scores[i];
    }
  }

  // 0 for a query that has seen no key.
  DOPPIO_IN_BLOCK float InverseTotal(const Block& block, int half) const {
    const float total = JoinRow<Sum<float>>(block, own_total[half]);
    return total == 0 ? 0 : 1 / total;
  }

  // With a finite start, scores of minus infinity give zeros even where there are no others.
  float largest[2] = {-FLT_MAX, -FLT_MAX};
  float own_total[2] = {0, 0};  // Over this lane's keys.
  float correction[2] = {1, 1};
};

}  // namespace caffe::kernels::cuda
