#include "kernels/cpu/convolution/packed_filters.hpp"

#include <algorithm>

#include "base/threads.hpp"
#include "kernels/cpu/block_product.hpp"
#include "kernels/cpu/partition.hpp"

namespace caffe::kernels::cpu {

PackedFilters::PackedFilters(const Tensor& weights, int64_t groups)
    : PreparedWeights(weights.shape()),
      panels_(Tensor::Full({groups, CeilDivide(weights.size(0) / groups, PanelWidth()),
                            weights.shape().count(1), PanelWidth()},
                           ElementType::kFloat32, 0)) {
  ForEachPanel(weights, [](const Tensor& panel, const Tensor& plain) { panel.CopyFrom(plain); });
}

Tensor PackedFilters::Restore() const {
  Tensor weights = Tensor::Empty(shape(), ElementType::kFloat32);
  ForEachPanel(weights, [](const Tensor& panel, const Tensor& plain) { plain.CopyFrom(panel); });
  return weights;
}

GroupFilters PackedFilters::Of(int64_t group) const {
  const Shape filters = shape().With(0, shape()[0] / groups());
  const bool channels_fastest = ChannelsRunFastest(filters[1]);
  Shape strides = Shape::Filled(filters.rank(), 1);
  int64_t step = PanelWidth() * (channels_fastest ? filters[1] : 1);
  for (int axis = filters.rank() - 1; axis >= 2; --axis) {
    strides[axis] = step;
    step *= filters[axis];
  }
  strides[1] = channels_fastest ? PanelWidth() : step;
  return {panels_.Slice(0, group, 1).Strided(filters, strides), true};
}

template <typename Body>
void PackedFilters::ForEachPanel(const Tensor& plain, const Body& body) const {
  const int64_t each = panels_.size(1);
  ParallelFor(groups() * each, panels_.shape().count(2), [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const int64_t group = index / each;
      const Tensor filters = Of(group).weights;
      const int64_t first = index % each * PanelWidth();
      const int64_t count = std::min(PanelWidth(), filters.size(0) - first);
      const Tensor panel = panels_.Slice(0, group, 1).Slice(1, index % each, 1);
      body(panel.Strided(filters.shape().With(0, count), filters.strides()),
           plain.Slice(0, group * filters.size(0) + first, count));
    }
  });
}

}  // namespace caffe::kernels::cpu
