#include "layers/shape/filter_layer.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/indexing/gather.hpp"

namespace caffe {

template <typename Dtype>
void FilterLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(top.size() == bottom.size() - 1,
                 "it takes one top for each bottom but the selector: {}, not {}.",
                 bottom.size() - 1, top.size());
  selector_index_ = top.size();
  reshaped_before_ = false;
}

template <typename Dtype>
void FilterLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  GraphLayer<Dtype>::Reshape(bottom, top);
  const Blob<Dtype>& selector = *bottom.back();
  const bool readable = std::exchange(reshaped_before_, true) && !selector.data()->known_zero() &&
                        !selector.data()->released();
  if (readable) {
    const vector<double> flags = selector.data_tensor().template ToVector<double>();
    const int64_t items = selector.shape(0) - std::count(flags.begin(), flags.end(), 0.0);
    for (Blob<Dtype>* blob : top) {
      blob->Resize(blob->dims().With(0, items));
    }
  }
}

template <typename Dtype>
void FilterLayer<Dtype>::Lower(Lowering& g) {
  const graph::Value selector = g.bottom(g.bottom_count() - 1);
  DOPPIO_REQUIRE(selector.rank() >= 1 && selector.shape().count(1) == 1,
                 "its last bottom, the selector, must have one number for each item, but is {}.",
                 selector.shape());
  const graph::Value items = graph::FlatNonZero(selector);
  for (int i = 0; i < g.top_count(); ++i) {
    const graph::Value x = g.exact_bottom(i);
    DOPPIO_REQUIRE(x.size(0) == selector.size(0),
                   "its selector has {} items, but one of its bottoms is {}.", selector.size(0),
                   x.shape());
    g.set_top(i, graph::Gather(x, items));
  }
}

DOPPIO_LAYER(Filter, kKeepsType | kOnHost | kDataDependentShape);

}  // namespace caffe
