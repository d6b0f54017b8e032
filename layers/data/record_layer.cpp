#include "layers/data/record_layer.hpp"

#include <utility>

#include "base/check.hpp"
#include "base/fork.hpp"
#include "base/threads.hpp"
#include "data/batch_loader.hpp"
#include "data/in_step.hpp"
#include "framework/registry.hpp"
#include "framework/state_part.hpp"

namespace caffe {

template <typename Dtype>
RecordLayer<Dtype>::RecordLayer(const LayerParameter& param)
    : BasePrefetchingDataLayer<Dtype>(param) {}

template <typename Dtype>
RecordLayer<Dtype>::~RecordLayer() {
  this->StopInternalThread();
}

template <typename Dtype>
void RecordLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  set_up_stream_ = this->random();
  tops_ = top.size();
  BasePrefetchingDataLayer<Dtype>::LayerSetUp(bottom, top);
}

template <typename Dtype>
void RecordLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  if (this->lost_to_fork()) {
    MoveTo(this->origin().end);
  }
  BasePrefetchingDataLayer<Dtype>::Forward_cpu(bottom, top);
}

template <typename Dtype>
void RecordLayer<Dtype>::SaveState(StatePart* state) const {
  state->add_integer(set_up_stream_.state());
  state->add_integer(shard_.ReadByAll(this->origin().end));
}

template <typename Dtype>
void RecordLayer<Dtype>::RestoreState(const StatePart& state) {
  const int64_t records = CountOf(state, 1);
  const Shard shard = shard_;
  if (IntegerOf(state, 0) != set_up_stream_.state()) {
    SetUpAgain(Random(IntegerOf(state, 0)));
  }
  shard_ = shard;
  shard_.origin = records;
  MoveTo(0);
}

template <typename Dtype>
void RecordLayer<Dtype>::SetShard(int rank, int ranks) {
  shard_ = {rank, ranks, batch_size_};
  MoveTo(0);
}

template <typename Dtype>
void RecordLayer<Dtype>::SynchronizeWith(ReadsDataset* leader) {
  const auto* const other = dynamic_cast<RecordLayer*>(leader);
  if (other != nullptr && other->set_up_stream_.state() != set_up_stream_.state()) {
    SetUpAgain(other->set_up_stream_);
  }
}

template <typename Dtype>
void RecordLayer<Dtype>::RequireSynchronizedWith(ReadsDataset* inputs, Targets targets) {
  const auto feed_of = [](const RecordLayer& layer) {
    return Feed{layer.layer_param_, layer.whole_source_, *layer.data_transformer_->transformation(),
                layer.batch_size_};
  };
  const auto* const other = dynamic_cast<RecordLayer*>(inputs);
  if (other == nullptr || !other->loader_ || !loader_) {
    return;
  }
  RequireSameOrder(feed_of(*other), feed_of(*this));
  if (targets != Targets::kPerItem) {
    RequireSameCropAndMirror(feed_of(*other), feed_of(*this));
    RequireReadableMaskDepth(feed_of(*this));
  }
  if (targets == Targets::kClassPerPixel) {
    RequireNoBlending(feed_of(*this));
  }
}

template <typename Dtype>
void RecordLayer<Dtype>::MoveTo(int64_t position) {
  this->DropPrefetchedBatches(position);
  position_ = position;
  if (loader_ != nullptr) {
    loader_->set_shard(shard_);
  }
}

template <typename Dtype>
int64_t RecordLayer<Dtype>::listed_records() const {
  return loader_ != nullptr ? whole_source_->listed_records() : 0;
}

template <typename Dtype>
int64_t RecordLayer<Dtype>::stated_records() const {
  return loader_ != nullptr ? whole_source_->stated_records() : 0;
}

template <typename Dtype>
void RecordLayer<Dtype>::SetUpAgain(Random stream) {
  vector<Blob<Dtype>> spare_tops(tops_);
  Blobs<Dtype> top;
  for (Blob<Dtype>& blob : spare_tops) {
    top.push_back(&blob);
  }
  const Random own = std::exchange(this->random(), stream);
  this->LayerSetUp({}, top);
  this->random() = own;
}

template <typename Dtype>
int64_t RecordLayer<Dtype>::CountRecords() {
  DOPPIO_REQUIRE(loader_ && !this->is_started(),
                 "records are counted after SetUp, and before the first Forward.");
  return whole_source_->CountRecords();
}

template <typename Dtype>
void RecordLayer<Dtype>::ReadFrom(std::unique_ptr<Source> source, int64_t batch_size,
                                  const Blobs<Dtype>& top) {
  whole_source_ = source.get();
  const int rank = Caffe::solver_rank();
  const int solvers = Caffe::solver_count();
  batch_size_ = batch_size;
  shard_ = {};
  if (this->phase_ == TRAIN && solvers > 1) {
    DOPPIO_REQUIRE(rank >= 0 && rank < solvers, "solver_rank is {}, but solver_count is {}.", rank,
                   solvers);
    shard_ = {rank, solvers};
  }
  loader_ = std::make_unique<BatchLoader>(
      std::move(source),
      BatchLoader::Options{batch_size, top.size(), this->data_transformer_->transformation(),
                           this->random().Fork(), ThreadCount(), this->batch_allocator()});
  MoveTo(0);
  const vector<Shape> shapes = loader_->PeekShapes();
  for (size_t i = 0; i < top.size(); ++i) {
    top[i]->Resize(shapes[i]);
  }
}

template <typename Dtype>
void RecordLayer<Dtype>::load_batch(Batch<Dtype>* batch) {
  const ForkDelay delay;
  DOPPIO_REQUIRE(loader_, "Forward needs SetUp before it.");
  vector<Tensor> tensors = loader_->Load(&position_);
  batch->origin_ = {position_, loader_->TakePlaces()};
  for (size_t i = 0; i < tensors.size(); ++i) {
    batch->for_top(i).Resize(tensors[i].shape());
    batch->for_top(i).set_data(std::move(tensors[i]));
  }
}

DOPPIO_INSTANTIATE(RecordLayer);

}  // namespace caffe
