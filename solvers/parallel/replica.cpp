#include "solvers/parallel/replica.hpp"

#include <utility>

#include <glog/logging.h>

#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "solvers/statistics.hpp"

namespace caffe {

template <typename Dtype>
Replica<Dtype>::Replica(std::shared_ptr<Communicator> ranks, Net<Dtype>* net)
    : ranks_(std::move(ranks)), net_(net), statistics_(StatisticsOf(*net)) {}

template <typename Dtype>
void Replica<Dtype>::BroadcastWeights() {
  for (Blob<Dtype>* weight : net_->learnable_params()) {
    // Integers come from the files, which all ranks read, and would be rounded on the way.
    if (!IsInteger(weight->type())) {
      ranks_->Broadcast(weight->mutable_data_tensor(net_->context().device()));
    }
  }
}

template <typename Dtype>
void Replica<Dtype>::BackwardAndAverage() {
  Bucket statistics;
  for (const int id : statistics_) {
    Add(net_->learnable_params()[id], net_->learnable_params()[id]->data_tensor(), &statistics);
  }
  StartMean(&statistics);
  vector<Bucket> buckets(1);
  net_->BackwardReporting([&](int id) {
    Blob<Dtype>* const weight = net_->learnable_params()[id];
    if (net_->params_lr()[id] != 0) {
      Add(weight, TakeGradient(weight), &buckets.back());
    } else {
      weight->diff()->Clear();  // Or the ranks would clip differently.
    }
    if (buckets.back().bytes >= kBucketBytes) {
      StartMean(&buckets.back());
      buckets.emplace_back();
    }
  });
  StartMean(&buckets.back());
  ranks_->Wait();
  Unpack(statistics, &Blob<Dtype>::set_data);
  size_t bytes = statistics.bytes;
  for (const Bucket& bucket : buckets) {
    Unpack(bucket, &Blob<Dtype>::set_diff);
    bytes += bucket.bytes;
  }
  LOG_IF(INFO, ranks_->rank() == 0 && !std::exchange(has_logged_, true))
      << "Each step sums " << bytes << " bytes over the ranks, the last " << buckets.back().bytes
      << " of them after the backward pass.";
}

template <typename Dtype>
void Replica<Dtype>::Add(Blob<Dtype>* blob, const Tensor& value, Bucket* bucket) const {
  bucket->blobs.push_back(blob);
  bucket->parts.push_back(net_->context().Reshaped(value, {value.count()}));
  bucket->bytes += value.bytes();
}

// With two ranks or more, Scaled makes a new tensor, which the sum may write to.
template <typename Dtype>
void Replica<Dtype>::StartMean(Bucket* bucket) const {
  if (bucket->parts.empty()) {
    return;
  }
  const Context& context = net_->context();
  const Tensor joined = kernels::Concatenate(context, std::exchange(bucket->parts, {}), 0);
  bucket->mean = context.Plain(kernels::Scaled(context, joined, 1.0 / ranks_->size()));
  ranks_->StartSum(bucket->mean);
}

template <typename Dtype>
Tensor Replica<Dtype>::TakeGradient(Blob<Dtype>* weight) const {
  Tensor gradient = weight->diff()->known_zero()
                        ? net_->context().Zeros(weight->dims(), ElementTypeOf<Dtype>())
                        : weight->diff_tensor();
  weight->diff()->Discard();
  return gradient;
}

template <typename Dtype>
void Replica<Dtype>::Unpack(const Bucket& bucket, void (Blob<Dtype>::*set)(Tensor)) {
  int64_t start = 0;
  for (Blob<Dtype>* blob : bucket.blobs) {
    const int64_t count = blob->dims().count();
    (blob->*set)(bucket.mean.Slice(0, start, count).Reshape(blob->dims()));
    start += count;
  }
}

DOPPIO_INSTANTIATE(Replica);

}  // namespace caffe
