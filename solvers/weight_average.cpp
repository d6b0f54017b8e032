#include "solvers/weight_average.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "framework/state_part.hpp"
#include "io/weights/blob_proto.hpp"
#include "kernels/arithmetic.hpp"
#include "solvers/statistics.hpp"

namespace caffe {
namespace {

template <typename Dtype>
vector<int> ChangingWeightsOf(const Net<Dtype>& net) {
  vector<int> ids = StatisticsOf(net);
  for (size_t id = 0; id < net.learnable_params().size(); ++id) {
    if (net.params_lr()[id] != 0) {
      ids.push_back(static_cast<int>(id));
    }
  }
  std::sort(ids.begin(), ids.end());
  return ids;
}

}  // namespace

template <typename Dtype>
WeightAverage<Dtype>::Shown::Shown(WeightAverage* average) : average_(average) {
  if (average_->viewers_++ == 0) {
    average_->Swap();
  }
}

template <typename Dtype>
WeightAverage<Dtype>::Shown::~Shown() {
  if (--average_->viewers_ == 0) {
    average_->Swap();
  }
}

template <typename Dtype>
WeightAverage<Dtype>::WeightAverage(Net<Dtype>* net, double decay)
    : net_(net), decay_(decay), averaged_(decay > 0 ? ChangingWeightsOf(*net) : vector<int>()) {}

template <typename Dtype>
void WeightAverage<Dtype>::Update() {
  if (averaged_.empty()) {
    return;
  }
  const double share = (1 - decay_) / (1 - std::pow(decay_, ++updates_));
  for (const int id : averaged_) {
    Tensor& average = others_[id];
    average = average.defined() ? kernels::WeightedSum(net_->context(), 1 - share, average, share,
                                                       weight(id).data_tensor())
                                : ValueOf(id);
  }
}

template <typename Dtype>
void WeightAverage<Dtype>::Clear() {
  updates_ = 0;
  others_.clear();
}

template <typename Dtype>
int64_t WeightAverage<Dtype>::elements() const {
  int64_t count = 0;
  for (const int id : averaged_) {
    count += weight(id).dims().count();
  }
  return count;
}

template <typename Dtype>
void WeightAverage<Dtype>::Save(StatePart* part) const {
  part->add_integer(updates_);
  for (const auto& [id, other] : others_) {
    part->add_integer(id);
    const Tensor trained = viewers_ > 0 ? other : weight(id).data_tensor();
    ToBlobProto(trained.To(ElementTypeOf<Dtype>()), Tensor(), part->add_blob());
  }
}

template <typename Dtype>
void WeightAverage<Dtype>::Restore(const StatePart& part) {
  map<int, Tensor> trained;
  for (int i = 0; i < part.blob_size(); ++i) {
    const uint64_t id = IntegerOf(part, i + 1);
    const Tensor values = DataOf(part.blob(i));
    RequireIntact(
        part, id < net_->learnable_params().size() && values.count() == weight(id).dims().count());
    trained[id] = values.To(ElementTypeOf<Dtype>());
  }
  updates_ = CountOf(part, 0);
  others_ = std::move(trained);
  Swap();
  // The run may go on with other options, which average fewer weights.
  map<int, Tensor> averages;
  for (const int id : averaged_) {
    averages.insert(others_.extract(id));
  }
  others_ = std::move(averages);
}

template <typename Dtype>
Tensor WeightAverage<Dtype>::ValueOf(int id) const {
  return weight(id).data()->Snapshot(weight(id).dims(), ElementTypeOf<Dtype>());
}

template <typename Dtype>
void WeightAverage<Dtype>::Swap() {
  for (auto& [id, other] : others_) {
    weight(id).set_data(std::exchange(other, ValueOf(id)));
  }
}

DOPPIO_INSTANTIATE(WeightAverage);

}  // namespace caffe
