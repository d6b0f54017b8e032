#include "layers/shape/filter_layer.hpp"

#include <utility>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/indexing.hpp"

namespace caffe {
namespace {

// The indices of the elements that are not 0.
Tensor SelectedItems(const Tensor& selector) {
  const vector<double> flags = selector.ToVector<double>();
  vector<int64_t> items;
  for (size_t i = 0; i < flags.size(); ++i) {
    if (flags[i] != 0) {
      items.push_back(i);
    }
  }
  return Tensor::FromVector({static_cast<int64_t>(items.size())}, items);
}

template <typename Dtype>
void ResizeTops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top, int64_t items) {
  for (size_t i = 0; i < top.size(); ++i) {
    top[i]->Resize(bottom[i]->dims().With(0, items));
    top[i]->set_type(bottom[i]->type());
  }
}

}  // namespace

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
  const Blob<Dtype>& selector = *bottom.back();
  DOPPIO_REQUIRE(selector.num_axes() >= 1 && selector.dims().count(1) == 1,
                 "its last bottom, the selector, must have one number for each item, but is {}.",
                 selector.dims());
  for (const Blob<Dtype>* blob : bottom) {
    DOPPIO_REQUIRE(blob->shape(0) == selector.shape(0),
                   "its selector has {} items, but one of its bottoms is {}.", selector.shape(0),
                   blob->dims());
  }
  const bool readable = std::exchange(reshaped_before_, true) && !selector.data()->known_zero() &&
                        !selector.data()->released();
  ResizeTops(bottom, top,
             readable ? SelectedItems(selector.data_tensor()).count() : selector.shape(0));
}

template <typename Dtype>
void FilterLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Tensor items = SelectedItems(bottom.back()->data_tensor());
  ResizeTops(bottom, top, items.count());
  for (size_t i = 0; i < top.size(); ++i) {
    top[i]->set_data(kernels::Gather(this->context(), bottom[i]->tensor(), items));
  }
  this->Save({items});
}

template <typename Dtype>
void FilterLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                      const Blobs<Dtype>& bottom) {
  for (size_t i = 0; i < top.size(); ++i) {
    if (propagate_down[i]) {
      bottom[i]->set_diff(kernels::ScatterAdd(this->context(), top[i]->diff_tensor(),
                                              this->saved(0), bottom[i]->shape(0)));
    }
  }
  if (propagate_down[selector_index_]) {
    bottom.back()->diff()->Clear();
  }
}

DOPPIO_LAYER(Filter, kKeepsType | kOnHost);

}  // namespace caffe
