#pragma once

#include <cstddef>
#include <memory>

#include "framework/net.hpp"
#include "solvers/parallel/communicator.hpp"

namespace caffe {

// One rank's copy of a training net, kept synchronised with the other ranks' copies.
template <typename Dtype>
class Replica {
 public:
  // Small enough that communication starts early in the backward pass, and large enough that
  // network latency is negligible.
  static constexpr size_t kBucketBytes = size_t{8} << 20;

  // For two or more ranks. `net` must outlive the replica.
  Replica(std::shared_ptr<Communicator> ranks, Net<Dtype>* net);

  Communicator* ranks() const { return ranks_.get(); }

  // Gives every rank the weights of rank 0.
  void BroadcastWeights();
  // Runs an iteration's last backward pass, and averages the weights' diffs and BatchNorm's
  // statistics over the ranks.
  void BackwardAndAverage();

 private:
  // Blobs whose values are packed into one tensor for the all-reduce.
  struct Bucket {
    Blobs<Dtype> blobs;
    vector<Tensor> parts;  // Held only until the bucket's sum starts.
    size_t bytes = 0;
    Tensor mean;
  };

  void Add(Blob<Dtype>* blob, const Tensor& value, Bucket* bucket) const;
  void StartMean(Bucket* bucket) const;
  // Removes the gradient from the blob, so that it is freed once its bucket is packed.
  Tensor TakeGradient(Blob<Dtype>* weight) const;
  // Calls `set` on each blob, with its part of the mean.
  static void Unpack(const Bucket& bucket, void (Blob<Dtype>::*set)(Tensor));

  std::shared_ptr<Communicator> ranks_;
  Net<Dtype>* net_;
  vector<int> statistics_;
  bool has_logged_ = false;
};

}  // namespace caffe
