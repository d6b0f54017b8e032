#pragma once

#include <cstddef>
#include <memory>

#include "framework/net.hpp"
#include "solvers/parallel/communicator.hpp"

namespace caffe {

// One rank's copy of a training net, which it keeps in step with the other ranks' copies.
template <typename Dtype>
class Replica {
 public:
  // Small enough to start early, and large enough that a network's latency is lost in it.
  static constexpr size_t kBucketBytes = size_t{8} << 20;

  // For two ranks or more. `net` outlives it.
  Replica(std::shared_ptr<Communicator> ranks, Net<Dtype>* net);

  Communicator* ranks() const { return ranks_.get(); }

  // Gives every rank the weights of rank 0.
  void BroadcastWeights();
  // An iteration's last backward pass. Afterwards the weights' diffs are their means over the
  // ranks, and so are BatchNorm's statistics.
  void BackwardAndAverage();

 private:
  // Blobs whose values travel as one tensor.
  struct Bucket {
    Blobs<Dtype> blobs;
    vector<Tensor> parts;  // Until its sum has started.
    size_t bytes = 0;
    Tensor mean;
  };

  void Add(Blob<Dtype>* blob, const Tensor& value, Bucket* bucket) const;
  void StartMean(Bucket* bucket) const;
  // The blob lets go of it, so that it is freed once its bucket is packed.
  Tensor TakeGradient(Blob<Dtype>* weight) const;
  // Calls `set` on each blob, with its part of the mean.
  static void Unpack(const Bucket& bucket, void (Blob<Dtype>::*set)(Tensor));

  std::shared_ptr<Communicator> ranks_;
  Net<Dtype>* net_;
  vector<int> statistics_;
  bool has_logged_ = false;
};

}  // namespace caffe
