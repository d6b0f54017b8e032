#include "layers/loss/accuracy_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "layers/loss/labels.hpp"

namespace caffe {

template <typename Dtype>
void AccuracyLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const AccuracyParameter& param = this->layer_param_.accuracy_param();
  axis_ = ClassAxis(bottom[0]->dims(), param.axis(), bottom[1]->dims());
  const int64_t classes = bottom[0]->shape(axis_);
  DOPPIO_REQUIRE(param.top_k() >= 1 && param.top_k() <= classes,
                 "top_k is {}, but must be from 1 to the number of classes, {}.", param.top_k(),
                 classes);
  top[0]->Resize({});
  if (top.size() > 1) {
    top[1]->Resize({classes});
  }
}

template <typename Dtype>
void AccuracyLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const AccuracyParameter& param = this->layer_param_.accuracy_param();
  const kernels::Accuracies accuracies = WithLabelAdvice("accuracy_param", [&] {
    return kernels::TopKAccuracy(this->context(), bottom[0]->data_tensor(),
                                 LabelsOf(bottom[1]->data_tensor(), axis_, param), param.top_k());
  });
  top[0]->set_data(accuracies.overall);
  if (top.size() > 1) {
    top[1]->set_data(accuracies.by_class);
  }
}

DOPPIO_LAYER(Accuracy, kNoGradient);

}  // namespace caffe
