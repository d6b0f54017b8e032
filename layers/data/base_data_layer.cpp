#include "layers/data/base_data_layer.hpp"

#include <algorithm>
#include <utility>

#include <boost/make_shared.hpp>

#include "base/arena.hpp"
#include "base/check.hpp"
#include "base/threads.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void BaseDataLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  output_labels_ = top.size() > 1;
  data_transformer_ =
      boost::make_shared<DataTransformer<Dtype>>(transform_param_, this->phase_, definition_file());
  data_transformer_->InitRand(this->random().Fork());
  DataLayerSetUp(bottom, top);
}

template <typename Dtype>
BasePrefetchingDataLayer<Dtype>::BasePrefetchingDataLayer(const LayerParameter& param)
    : BaseDataLayer<Dtype>(param), batch_allocator_(std::make_shared<Arena>()) {
  constexpr uint32_t kMostBatchesAhead = 1024;
  prefetch_.resize(std::clamp(param.data_param().prefetch(), 1U, kMostBatchesAhead));
  std::generate(prefetch_.begin(), prefetch_.end(),
                [] { return boost::make_shared<Batch<Dtype>>(); });
}

template <typename Dtype>
void BasePrefetchingDataLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom,
                                                 const Blobs<Dtype>& top) {
  StopInternalThread();
  loaded_.clear();
  thread_seed_ = this->random().Next();
  BaseDataLayer<Dtype>::LayerSetUp(bottom, top);
}

template <typename Dtype>
void BasePrefetchingDataLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom,
                                                  const Blobs<Dtype>& top) {
  if (!is_started()) {
    StartSeededThread(thread_seed_);
  }
  vector<Tensor> batch = TakeBatch();
  for (size_t i = 0; i < std::min(top.size(), batch.size()); ++i) {
    top[i]->Resize(batch[i].shape());
    top[i]->set_data(std::move(batch[i]));
  }
}

template <typename Dtype>
vector<Tensor> BasePrefetchingDataLayer<Dtype>::LoadTensors() {
  Batch<Dtype>& batch = *prefetch_.front();
  load_batch(&batch);
  vector<Tensor> tensors;
  for (size_t i = 0; batch.for_top(i).num_axes() > 0; ++i) {
    const Blob<Dtype>& blob = batch.for_top(i);
    tensors.push_back(blob.data()->Snapshot(blob.dims(), ElementTypeOf<Dtype>()));
  }
  DOPPIO_REQUIRE(!tensors.empty(), "load_batch left the batch's data_ with no shape.");
  return tensors;
}

template <typename Dtype>
void BasePrefetchingDataLayer<Dtype>::InternalThreadEntry() {
  const SerialScope serial;
  while (WaitForRoom()) {
    std::packaged_task<vector<Tensor>()> load([this] { return LoadTensors(); });
    load();
    const std::lock_guard lock(mutex_);
    loaded_.push_back(load.get_future());
    changed_.notify_all();
  }
}

template <typename Dtype>
void BasePrefetchingDataLayer<Dtype>::WakeInternalThread() {
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
}

template <typename Dtype>
bool BasePrefetchingDataLayer<Dtype>::WaitForRoom() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return must_stop() || loaded_.size() < prefetch_.size(); });
  return !must_stop();
}

template <typename Dtype>
vector<Tensor> BasePrefetchingDataLayer<Dtype>::TakeBatch() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !loaded_.empty(); });
  std::future<vector<Tensor>> batch = std::move(loaded_.front());
  loaded_.pop_front();
  // Waking the loader for each batch would take a core from the net more often.
  if (loaded_.size() <= prefetch_.size() / 2) {
    changed_.notify_all();
  }
  return batch.get();
}

DOPPIO_INSTANTIATE(BaseDataLayer);
DOPPIO_INSTANTIATE(BasePrefetchingDataLayer);

}  // namespace caffe
