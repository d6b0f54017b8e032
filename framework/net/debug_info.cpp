#include "framework/net/debug_info.hpp"

#include <cmath>

#include <glog/logging.h>

#include "framework/definition/sharing.hpp"

namespace caffe {

template <typename Dtype>
void LogForward(const Net<Dtype>& net, int layer) {
  const string prefix = "    [Forward] Layer " + net.layer_names()[layer];
  for (const int id : net.top_ids(layer)) {
    const Blob<Dtype>& top = *net.blobs()[id];
    if (!top.data()->released()) {
      LOG(INFO) << prefix << ", top blob " << net.blob_names()[id]
                << " data: " << top.asum_data() / top.dims().count();
    }
  }
  Layer<Dtype>& source = *net.layers()[layer];
  for (int i = 0; i < static_cast<int>(source.blobs().size()); ++i) {
    const Blob<Dtype>& weight = *source.blobs()[i];
    const string& name = WeightUse{&source.layer_param(), i, {}}.spec().name();
    LOG(INFO) << prefix << ", param blob " << (name.empty() ? std::to_string(i) : name)
              << " data: " << weight.asum_data() / weight.dims().count();
  }
}

template <typename Dtype>
void LogBackward(const Net<Dtype>& net, int layer) {
  const string prefix = "    [Backward] Layer " + net.layer_names()[layer];
  for (size_t i = 0; i < net.bottom_ids(layer).size(); ++i) {
    const Blob<Dtype>& bottom = *net.bottom_vecs()[layer][i];
    if (net.bottom_need_backward()[layer][i]) {
      LOG(INFO) << prefix << ", bottom blob " << net.blob_names()[net.bottom_ids(layer)[i]]
                << " diff: " << bottom.asum_diff() / bottom.dims().count();
    }
  }
  Layer<Dtype>& source = *net.layers()[layer];
  for (size_t i = 0; i < source.blobs().size(); ++i) {
    const Blob<Dtype>& weight = *source.blobs()[i];
    if (source.param_propagate_down(i)) {
      LOG(INFO) << prefix << ", param blob " << i
                << " diff: " << weight.asum_diff() / weight.dims().count();
    }
  }
}

template <typename Dtype>
void LogNorms(const Net<Dtype>& net) {
  double data_sum = 0;
  double diff_sum = 0;
  double data_squares = 0;
  double diff_squares = 0;
  for (const Blob<Dtype>* weight : net.learnable_params()) {
    data_sum += weight->asum_data();
    diff_sum += weight->asum_diff();
    data_squares += weight->sumsq_data();
    diff_squares += weight->sumsq_diff();
  }
  LOG(INFO) << "    [Backward] All net params (data, diff): L1 norm = (" << data_sum << ", "
            << diff_sum << "); L2 norm = (" << std::sqrt(data_squares) << ", "
            << std::sqrt(diff_squares) << ")";
}

template void LogForward(const Net<float>&, int);
template void LogForward(const Net<double>&, int);
template void LogBackward(const Net<float>&, int);
template void LogBackward(const Net<double>&, int);
template void LogNorms(const Net<float>&);
template void LogNorms(const Net<double>&);

}  // namespace caffe
