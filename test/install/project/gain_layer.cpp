#include "caffe/layers/neuron_layer.hpp"

namespace caffe {

// Multiplies by one learned number, which starts at 1.
template <typename Dtype>
class GainLayer : public NeuronLayer<Dtype> {
 public:
  explicit GainLayer(const LayerParameter& param) : NeuronLayer<Dtype>(param) {}

  const char* type() const override { return "Gain"; }

  void LayerSetUp(const vector<Blob<Dtype>*>& bottom, const vector<Blob<Dtype>*>& top) override {
    if (this->blobs_.empty()) {
      this->blobs_.emplace_back(new Blob<Dtype>(vector<int>(1, 1)));
      this->blobs_[0]->mutable_cpu_data()[0] = 1;
    }
  }

 protected:
  void Forward_cpu(const vector<Blob<Dtype>*>& bottom, const vector<Blob<Dtype>*>& top) override {
    caffe_cpu_scale(top[0]->count(), gain(), bottom[0]->cpu_data(), top[0]->mutable_cpu_data());
  }

  void Backward_cpu(const vector<Blob<Dtype>*>& top, const vector<bool>& propagate_down,
                    const vector<Blob<Dtype>*>& bottom) override {
    const int count = top[0]->count();
    this->blobs_[0]->mutable_cpu_diff()[0] +=
        caffe_cpu_dot(count, top[0]->cpu_diff(), bottom[0]->cpu_data());
    if (propagate_down[0]) {
      caffe_cpu_scale(count, gain(), top[0]->cpu_diff(), bottom[0]->mutable_cpu_diff());
    }
  }

  void Forward_gpu(const vector<Blob<Dtype>*>& bottom, const vector<Blob<Dtype>*>& top) override;
  void Backward_gpu(const vector<Blob<Dtype>*>& top, const vector<bool>& propagate_down,
                    const vector<Blob<Dtype>*>& bottom) override;

 private:
  Dtype gain() const { return this->blobs_[0]->cpu_data()[0]; }
};

#ifdef CPU_ONLY
STUB_GPU(GainLayer);
#endif

INSTANTIATE_CLASS(GainLayer);
REGISTER_LAYER_CLASS(Gain);

// A class of the user's may have the name of a built-in one, and then takes its place.
template <typename Dtype>
class TileLayer : public GainLayer<Dtype> {
 public:
  explicit TileLayer(const LayerParameter& param) : GainLayer<Dtype>(param) {}
};

REGISTER_LAYER_CLASS(Tile);

// One with the name of a fork's layer shares no symbol with the built-in one, however it is linked.
template <typename Dtype>
class PermuteLayer : public GainLayer<Dtype> {
 public:
  explicit PermuteLayer(const LayerParameter& param) : GainLayer<Dtype>(param) {}
};

REGISTER_LAYER_CLASS(Permute);

}  // namespace caffe
