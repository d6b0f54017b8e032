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
  FreeAllBatches();
}

template <typename Dtype>
void BasePrefetchingDataLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom,
                                                 const Blobs<Dtype>& top) {
  DropPrefetchedBatches(0);
  thread_seed_ = this->random().Next() + Caffe::solver_rank();
  BaseDataLayer<Dtype>::LayerSetUp(bottom, top);
}

template <typename Dtype>
void BasePrefetchingDataLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom,
                                                  const Blobs<Dtype>& top) {
  Batch<Dtype>* const batch = prefetch_full_.pop();
  used_.push_back(batch);
  const bool shaped = batch->data_.num_axes() > 0;
  for (size_t i = 0; i < top.size() && batch->for_top(i).num_axes() > 0; ++i) {
    const Blob<Dtype>& loaded = batch->for_top(i);
    top[i]->ReshapeLike(loaded);
    top[i]->set_data(loaded.data_tensor());
    loaded.data()->Discard();
  }
  // Waking the loader for each batch would take a core from the net more often.
  if (prefetch_full_.size() <= prefetch_.size() / 2) {
    FreeUsedBatches();
  }
  DOPPIO_REQUIRE(shaped, "load_batch left the batch's data_ with no shape.");
}

template <typename Dtype>
void BasePrefetchingDataLayer<Dtype>::DropPrefetchedBatches(int64_t position) {
  StopInternalThread();
  FreeAllBatches();
  origin_ = {position, {}};
}

template <typename Dtype>
void BasePrefetchingDataLayer<Dtype>::InternalThreadEntry() {
  const SerialScope serial;
  while (!must_stop()) {
    Batch<Dtype>* const batch = prefetch_free_.pop();
    try {
      load_batch(batch);
    } catch (const Stopped&) {
      prefetch_free_.push(batch);
      throw;
    } catch (...) {
      batch->failure_ = std::current_exception();
    }
    prefetch_full_.push(batch);
  }
}

template <typename Dtype>
void BasePrefetchingDataLayer<Dtype>::OnThreadFailure(const std::exception_ptr& failure) {
  end_.failure_ = failure;
  prefetch_full_.push(&end_);
}

template <typename Dtype>
Batch<Dtype>* BasePrefetchingDataLayer<Dtype>::PrefetchedBatches::pop(const string& log_on_wait) {
  DOPPIO_REQUIRE(!layer_->lost_to_fork(),
                 "its loading thread stayed in the parent process. Build the net after the fork.");
  if (!layer_->is_started()) {
    layer_->StartSeededThread(layer_->thread_seed_);
  }
  Batch<Dtype>* const batch = BlockingQueue<Batch<Dtype>*>::pop();
  if (batch == &layer_->end_) {
    this->push(batch);
    std::rethrow_exception(batch->failure_);
  }
  if (const std::exception_ptr failure = std::exchange(batch->failure_, nullptr)) {
    layer_->prefetch_free_.push(batch);
    std::rethrow_exception(failure);
  }
  layer_->origin_ = std::exchange(batch->origin_, {});
  return batch;
}

template <typename Dtype>
void BasePrefetchingDataLayer<Dtype>::FreeAllBatches() {
  Batch<Dtype>* queued = nullptr;
  while (prefetch_free_.try_pop(&queued) || prefetch_full_.try_pop(&queued)) {
  }
  used_.clear();
  prefetch_current_ = nullptr;
  for (const auto& batch : prefetch_) {
    batch->failure_ = nullptr;
    prefetch_free_.push(batch.get());
  }
}

template <typename Dtype>
void BasePrefetchingDataLayer<Dtype>::FreeUsedBatches() {
  for (Batch<Dtype>* batch : std::exchange(used_, {})) {
    prefetch_free_.push(batch);
  }
}

DOPPIO_INSTANTIATE(BaseDataLayer);
DOPPIO_INSTANTIATE(BasePrefetchingDataLayer);

}  // namespace caffe
