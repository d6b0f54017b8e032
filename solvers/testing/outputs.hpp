// The values of a net's output blobs, as training and testing report them.
#pragma once

#include <cstdint>
#include <map>

#include "framework/net.hpp"
#include "solvers/observer.hpp"
#include "solvers/parallel/communicator.hpp"
#include "solvers/testing/average_precision.hpp"

namespace caffe {

class PooledMetric;

// The mean of each element of a net's outputs, over batches. An output whose size varies between
// batches, such as a Filter's, gives a single mean of all its values, with a warning. The top of a
// DetectionEvaluate layer gives its mean average precision, and the top of a PooledMetric gives the
// metric over all the batches together.
class OutputMeans {
 public:
  // Reads the options eval_type, ap_version and show_per_class_result.
  explicit OutputMeans(const SolverParameter& options = SolverParameter());

  // Adds the outputs of the net's last forward pass, weighted as `weight` batches.
  template <typename Dtype>
  void Add(const Net<Dtype>& net, double weight = 1);
  // Replaces this rank's sums with those of all ranks' batches, combined in rank order.
  template <typename Dtype>
  void PoolOverRanks(const Net<Dtype>& net, Communicator* ranks);
  // In the order of the net's outputs. The net must still exist.
  vector<OutputValue> Means() const;

 private:
  struct Sums {
    string name;
    double loss_weight = 0;
    vector<double> by_element;
    double values = 0;  // The number of values added, over all the batches.
    bool size_varies = false;
    vector<double> detections;             // DetectionEvaluate's rows, concatenated.
    const PooledMetric* metric = nullptr;  // If set, `by_element` sums its counts.
    int metric_top = 0;
  };

  template <typename Dtype>
  Sums& SumsOf(const Net<Dtype>& net, int output);
  // Adds the sums of the batches that follow those counted so far.
  void AddElements(const vector<double>& by_element, double weight, double values,
                   Sums* sums) const;

  double MeanAveragePrecision(const DetectionAccumulator& detections) const;

  bool for_detection_;
  string ap_version_;
  bool logs_classes_;
  std::map<int, Sums> by_output_;
  double batches_ = 0;
};

// Each element of each output of the net's last forward pass, or its mean over `ranks`.
template <typename Dtype>
vector<OutputValue> OutputValuesOf(const Net<Dtype>& net, Communicator* ranks = nullptr) {
  OutputMeans one_batch;
  one_batch.Add(net);
  if (ranks != nullptr) {
    one_batch.PoolOverRanks(net, ranks);
  }
  return one_batch.Means();
}

// " (* 2 = 0.5 loss)", or "" for an output that does not contribute to the loss.
string LossContributionText(const OutputValue& output);

}  // namespace caffe
