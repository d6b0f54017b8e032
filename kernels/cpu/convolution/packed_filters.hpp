// The weights of a convolution, as its loops read them.
#pragma once

#include "kernels/prepared_weights.hpp"

namespace caffe::kernels::cpu {

// Whether the patches of a direct convolution run over the channels fastest, or over the taps. The
// second is the weights' own order, which packs fastest. But it hops between pixels, which is slow
// where those are cache lines apart.
inline bool ChannelsRunFastest(int64_t channels) { return channels > 16; }

// The filters of one group.
struct GroupFilters {
  // (K, C, kernel...), at any strides. If packed, those hold only within a panel of filters.
  Tensor weights;
  bool packed = false;

  // `filter` is a multiple of PanelWidth().
  float* PanelAt(int64_t filter) const {
    return weights.data<float>() +
           filter * (packed ? weights.shape().count(1) : weights.strides()[0]);
  }
};

// Each group's filters in the panels that a product reads.
class PackedFilters : public PreparedWeights {
 public:
  PackedFilters(const Tensor& weights, int64_t groups);

  Tensor Restore() const override;

  int64_t groups() const { return panels_.size(0); }
  GroupFilters Of(int64_t group) const;

 private:
  // Calls body(a panel, the filters of `plain` that it holds).
  template <typename Body>
  void ForEachPanel(const Tensor& plain, const Body& body) const;

  Tensor panels_;
};

// A depthwise convolution's filters, side by side.
class InterleavedFilters : public PreparedWeights {
 public:
  explicit InterleavedFilters(const Tensor& weights)
      : PreparedWeights(weights.shape()),
        weights_(weights.SwapAxes(0, 1).Clone(Layout::kChannelsLast).SwapAxes(0, 1)) {}

  Tensor Restore() const override { return weights_.Clone(); }

  const Tensor& weights() const { return weights_; }

 private:
  Tensor weights_;
};

}  // namespace caffe::kernels::cpu
