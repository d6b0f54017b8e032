#pragma once

#include <cstdint>

#include "framework/net.hpp"

namespace caffe {

// The average of a net's weights over its updates, in which each counts `decay` times as much as
// the next. The weights before the first do not count. With a decay of 0 it keeps nothing.
template <typename Dtype>
class WeightAverage {
 public:
  // While one lives, the net's weights are the average, and so are those that are shared with it.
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
  // Counts the weights as they are now.
  void Update();
  void Clear();
  // How many numbers Save writes.
  int64_t elements() const;

  // A snapshot's model has the average, so its state has the trained weights.
  void Save(StatePart* part) const;
  // The net holds that model's weights, and gets the trained ones.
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
  // By weight: the average; or while that is shown, the trained values.
  map<int, Tensor> others_;
  int viewers_ = 0;
};

}  // namespace caffe
