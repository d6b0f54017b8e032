#pragma once

#include <memory>

#include "layers/data/base_data_layer.hpp"

namespace caffe {

class BatchLoader;
class Source;

inline namespace doppio {

// A layer whose batches are made from the records of a Source: see pipeline/source.hpp.
template <typename Dtype>
class RecordLayer : public BasePrefetchingDataLayer<Dtype> {
 public:
  explicit RecordLayer(const LayerParameter& param);
  ~RecordLayer() override;

  int MaxTopBlobs() const override { return 2; }

 protected:
  // For DataLayerSetUp. Shapes the tops, and applies the transformer to the first from now on.
  void ReadFrom(std::unique_ptr<Source> source, int64_t batch_size, const Blobs<Dtype>& top);

  void load_batch(Batch<Dtype>* batch) override;

 private:
  std::unique_ptr<BatchLoader> loader_;
  int64_t position_ = 0;  // Of the next record to load, which is ahead of Forward.
};

}  // namespace doppio

}  // namespace caffe
