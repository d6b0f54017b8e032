#include "layers/shape/view_layer.hpp"

#include <cstring>

namespace caffe {
inline namespace doppio {
namespace {

// Whether `own`, the blob's value in its own element type, lacks something that cpu_data() shows.
template <typename Dtype>
bool WasRounded(const Tensor& own, const Blob<Dtype>& blob) {
  const ElementType shown = ElementTypeOf<Dtype>();
  if (own.type() == shown) {
    return false;
  }
  const Tensor rounded = own.To(shown);
  const Tensor written = blob.data_tensor().To(shown);
  return std::memcmp(rounded.raw_data(), written.raw_data(), written.bytes()) != 0;
}

}  // namespace

template <typename Dtype>
void ShowIn(const Context& context, const Blob<Dtype>& bottom, Blob<Dtype>* top) {
  const Tensor own = bottom.tensor();
  if (WasRounded(own, bottom)) {
    top->data()->Set(context.Reshaped(bottom.data_tensor(), top->dims()));
  } else {
    top->set_data(context.Reshaped(own, top->dims()));
  }
}

template void ShowIn(const Context&, const Blob<float>&, Blob<float>*);
template void ShowIn(const Context&, const Blob<double>&, Blob<double>*);

}  // namespace doppio
}  // namespace caffe
