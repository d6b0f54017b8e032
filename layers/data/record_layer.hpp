#pragma once

#include <memory>

#include "data/shard.hpp"
#include "framework/batch_share.hpp"
#include "framework/dataset.hpp"
#include "layers/data/base_data_layer.hpp"

namespace caffe {

class BatchLoader;
class Source;

inline namespace doppio {

// A layer whose batches are made from the records of a Source: see data/source.hpp. A subclass
// calls StopInternalThread in its destructor, even if it has no members: the thread makes virtual
// calls.
template <typename Dtype>
class RecordLayer : public BasePrefetchingDataLayer<Dtype>,
                    public ReadsDataset,
                    public ShardsBatches,
                    public SkipsBatches {
 public:
  explicit RecordLayer(const LayerParameter& param);
  ~RecordLayer() override;

  int MaxTopBlobs() const override { return 2; }
  int64_t CountRecords() override;
  // The number of records, if it became known when the source was opened; otherwise 0. Unlike
  // CountRecords, this can be called at any time.
  int64_t listed_records() const;
  // Like listed_records, but also accepts the count that a database stores in its metadata.
  int64_t stated_records() const;
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  // In a forked child process, it continues from the parent's position.
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

  // The state is the random generator that set-up used, which determines the order and the
  // augmentation, and the number of records that Forward has used, on all ranks together.
  void SaveState(StatePart* state) const override;
  void RestoreState(const StatePart& state) override;

  // If this is not called, the ranks of Caffe::solver_count() take one record each in turn, as in
  // Caffe.
  void SetShard(int rank, int ranks) override;
  void SkipBatches(int64_t count) override { MoveTo(this->origin().end + count * batch_size_); }

  void SynchronizeWith(ReadsDataset* leader) override;
  void RequireSynchronizedWith(ReadsDataset* inputs, Targets targets) override;

 protected:
  // For DataLayerSetUp. Shapes the tops, and applies the transformer to the first top from now on.
  void ReadFrom(std::unique_ptr<Source> source, int64_t batch_size, const Blobs<Dtype>& top);

  void load_batch(Batch<Dtype>* batch) override;

 private:
  // Opens the data again, with `stream` as the random generator.
  void SetUpAgain(Random stream);
  // The next batch starts at `position` of `shard_`.
  void MoveTo(int64_t position);

  Source* whole_source_ = nullptr;  // The loader owns it.
  std::unique_ptr<BatchLoader> loader_;
  Random set_up_stream_{0};
  size_t tops_ = 0;
  int64_t batch_size_ = 0;
  Shard shard_;
  int64_t position_ = 0;  // Of the next record to load, which is ahead of Forward.
};

}  // namespace doppio

}  // namespace caffe
