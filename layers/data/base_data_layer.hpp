#pragma once

#include <exception>
#include <memory>

#include "layers/data/blocking_queue.hpp"
#include "layers/data/data_transformer.hpp"
#include "layers/data/internal_thread.hpp"
#include "layers/data/source_layer.hpp"

namespace caffe {

// A data layer with a `transform_param`. Its tops are the data and, optionally, the labels.
template <typename Dtype>
class BaseDataLayer : public SourceLayer<Dtype> {
 public:
  explicit BaseDataLayer(const LayerParameter& param)
      : SourceLayer<Dtype>(param), transform_param_(param.transform_param()) {}

  // Makes the transformer, then calls DataLayerSetUp.
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  // Opens the data, and shapes the tops.
  virtual void DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {}

 protected:
  // The file that defines the layer, if any. Relative paths may start from its folder.
  const string& definition_file() const { return this->layer_param_.source_location().file(); }

  TransformationParameter transform_param_;
  shared_ptr<DataTransformer<Dtype>> data_transformer_;
  bool output_labels_ = false;
};

// The records that a batch was made from.
struct BatchOrigin {
  int64_t end = 0;        // The position after its last record.
  vector<string> places;  // Where each sample came from, for error messages.
};

template <typename Dtype>
class Batch {
 public:
  // The blob for top number `index`: `data_`, `label_`, or a further one that is created on demand.
  Blob<Dtype>& for_top(size_t index) {
    return index == 0 ? data_ : index == 1 ? label_ : more_[index];
  }

  Blob<Dtype> data_;
  Blob<Dtype> label_;
  BatchOrigin origin_;  // For load_batch to set, if it knows.

 private:
  template <typename>
  friend class BasePrefetchingDataLayer;

  map<size_t, Blob<Dtype>> more_;
  std::exception_ptr failure_;  // The exception that loading it threw, if any.
};

// A data layer that prefetches batches on its own thread, which the first Forward starts. If
// loading a batch throws, the Forward that needs that batch rethrows the exception.
//
// A subclass shapes the tops and each of `prefetch_` in DataLayerSetUp, implements load_batch, and
// calls StopInternalThread in its destructor.
template <typename Dtype>
class BasePrefetchingDataLayer : public BaseDataLayer<Dtype>, public InternalThread {
 public:
  explicit BasePrefetchingDataLayer(const LayerParameter& param);
  ~BasePrefetchingDataLayer() override { StopInternalThread(); }

  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  // The origin of the batch that the last Forward output. The thread has already loaded later ones.
  const BatchOrigin& origin() const { return origin_; }

 protected:
  // Fills `batch`, which it may reshape, on the loading thread. A tensor given to set_data becomes
  // the top without a copy; data that is written through pointers is copied.
  virtual void load_batch(Batch<Dtype>* batch) = 0;
  // The allocator for batches. It is separate from the net's, so that the net's memory layout does
  // not depend on the timing of the thread.
  const std::shared_ptr<Allocator>& batch_allocator() const { return batch_allocator_; }

  // Drops the prefetched batches, as if the last batch that was output had ended at `position`. The
  // next Forward starts the thread again.
  void DropPrefetchedBatches(int64_t position);

  void InternalThreadEntry() override;
  // Once the loaded batches are used up, each Forward throws `failure`, until the next SetUp.
  void OnThreadFailure(const std::exception_ptr& failure) override;

  // The batches that are loaded, for a subclass with a Forward_cpu of its own.
  class PrefetchedBatches : public BlockingQueue<Batch<Dtype>*> {
   public:
    explicit PrefetchedBatches(BasePrefetchingDataLayer* layer) : layer_(layer) {}
    // Starts the thread if necessary, and rethrows any exception from loading the batch.
    Batch<Dtype>* pop(const string& log_on_wait = "");

   private:
    BasePrefetchingDataLayer* layer_;
  };

  // Each batch goes from prefetch_free_ through load_batch to prefetch_full_, and back once used.
  vector<shared_ptr<Batch<Dtype>>> prefetch_;
  BlockingQueue<Batch<Dtype>*> prefetch_free_;
  PrefetchedBatches prefetch_full_{this};
  Batch<Dtype>* prefetch_current_ = nullptr;  // For a subclass's own Forward_cpu.
  // For load_batch to point at one sample of a batch.
  Blob<Dtype> transformed_data_;

 private:
  void FreeAllBatches();
  void FreeUsedBatches();

  std::shared_ptr<Allocator> batch_allocator_;
  uint64_t thread_seed_ = 0;
  BatchOrigin origin_;
  vector<Batch<Dtype>*> used_;
  Batch<Dtype> end_;  // Follows the last batch of a thread that has failed.
};

}  // namespace caffe
