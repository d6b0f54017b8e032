// The members of Net that only programs written for Caffe call.
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/definition/filter.hpp"
#include "framework/net.hpp"
#include "framework/running/runner.hpp"

namespace caffe {

template <typename Dtype>
void Net<Dtype>::Init(const NetParameter& param) {
  runner_.reset();
  parts_ = {};
  layer_names_.clear();
  layer_ids_.clear();
  blob_loss_weights_.clear();
  params_.clear();
  learnable_params_.clear();
  weight_files_.clear();
  weights_need_fcn_crop_ = false;
  Build(param);
}

template <typename Dtype>
void Net<Dtype>::FilterNet(const NetParameter& param, NetParameter* param_filtered) {
  NetParameter filtered = param;
  filtered.clear_layer();
  for (const LayerParameter& layer : param.layer()) {
    if (IsIncluded(layer, param.state())) {
      *filtered.add_layer() = layer;
    }
  }
  *param_filtered = std::move(filtered);
}

template <typename Dtype>
bool Net<Dtype>::StateMeetsRule(const NetState& state, const NetStateRule& rule,
                                const string& layer_name) {
  return Meets(state, rule);
}

template <typename Dtype>
const Blobs<Dtype>& Net<Dtype>::Forward(const Blobs<Dtype>& bottom, Dtype* loss) {
  DOPPIO_REQUIRE(bottom.size() <= inputs_.size(), "Forward was given {}, but the net has {}.",
                 Counted(bottom.size(), "blob"), Counted(inputs_.size(), "input"));
  for (size_t i = 0; i < bottom.size(); ++i) {
    inputs_[i]->CopyFrom(*bottom[i]);
  }
  return Forward(loss);
}

template <typename Dtype>
Dtype Net<Dtype>::ForwardBackward(const Blobs<Dtype>& bottom) {
  Dtype loss = 0;
  Forward(bottom, &loss);
  Backward();
  return loss;
}

}  // namespace caffe
