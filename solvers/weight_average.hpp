#pragma once

#include <cstdint>

#include "framework/net.hpp"

namespace caffe {

// An exponential moving average (EMA) of a net's weights: each update counts `decay` times as much
// as the next. The initial weights are not included. With a decay of 0, nothing is stored.
template <typename Dtype>
class WeightAverage {
 public:
  // While this guard exists, the net, and any net that shares its weights, has the averaged
  // weights.
  class Shown {
   public:
    explicit Shown(WeightAverage* average);
    Shown(const Shown&) = delete;
    Shown& operator=(const Shown&) = delete;
    ~Shown();

   private:
    WeightAverage* average_;
  };

  WeightAverage(Net<Dtype>* net, double decay);

  Shown Show() { return Shown(this); }
  // Adds the current weights to the average.
  void Update();
  void Clear();
  // How many numbers Save writes.
  int64_t elements() const;

  // A snapshot's model file holds the averaged weights, so this saves the trained ones in its
  // state.
  void Save(StatePart* part) const;
  // The net must hold that model file's weights. They become the average, and the net gets the
  // trained weights from `part`.
  void Restore(const StatePart& part);

 private:
  Blob<Dtype>& weight(int id) const { return *net_->learnable_params()[id]; }
  Tensor ValueOf(int id) const;
  // Exchanges the net's weights with `others_`.
  void Swap();

  Net<Dtype>* net_;
  double decay_;
  vector<int> averaged_;  // The weights that training changes.
  int64_t updates_ = 0;
  // By weight id: the average, or the trained values while a Shown guard exists.
  map<int, Tensor> others_;
  int viewers_ = 0;
};

}  // namespace caffe
