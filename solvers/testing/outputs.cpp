#include "solvers/testing/outputs.hpp"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <glog/logging.h>

#include "base/text.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/pooled_metric.hpp"

namespace caffe {
namespace {

template <typename Dtype>
bool IsTopOfKind(const Net<Dtype>& net, int blob, LayerKind kind) {
  for (size_t layer = 0; layer < net.layers().size(); ++layer) {
    const vector<int>& tops = net.top_ids(layer);
    if (IsKind(net.layers()[layer]->type(), kind) &&
        std::count(tops.begin(), tops.end(), blob) > 0) {
      return true;
    }
  }
  return false;
}

// The last layer to write the blob, if that is a PooledMetric, and which of its tops the blob is.
template <typename Dtype>
std::pair<const PooledMetric*, int> PooledMetricOf(const Net<Dtype>& net, int blob) {
  for (int layer = static_cast<int>(net.layers().size()) - 1; layer >= 0; --layer) {
    const vector<int>& tops = net.top_ids(layer);
    if (const auto top = std::find(tops.begin(), tops.end(), blob); top != tops.end()) {
      return {dynamic_cast<const PooledMetric*>(net.layers()[layer].get()), top - tops.begin()};
    }
  }
  return {nullptr, 0};
}

}  // namespace

OutputMeans::OutputMeans(const SolverParameter& options)
    : for_detection_(options.eval_type() == "detection"),
      ap_version_(options.ap_version()),
      logs_classes_(options.show_per_class_result()) {
  CheckApVersion(ap_version_);
}

template <typename Dtype>
void OutputMeans::Add(const Net<Dtype>& net, double weight) {
  for (int output = 0; output < net.num_outputs(); ++output) {
    const int id = net.output_blob_indices()[output];
    const vector<double> values = net.blobs()[id]->data_tensor().template ToVector<double>();
    Sums& sums = SumsOf(net, output);
    const Shape& shape = net.blobs()[id]->dims();
    if (sums.metric != nullptr) {
      AddElements(sums.metric->LastCounts(), 1, 0, &sums);
    } else if (shape.rank() == 4 && shape[3] == 5 &&
               (for_detection_ || IsTopOfKind(net, id, LayerKind::kDetectionMetric))) {
      sums.detections.insert(sums.detections.end(), values.begin(), values.end());
    } else {
      AddElements(values, weight, weight * values.size(), &sums);
    }
  }
  batches_ += weight;
}

template <typename Dtype>
void OutputMeans::PoolOverRanks(const Net<Dtype>& net, Communicator* ranks) {
  const auto batches = GatherFromRanks(ranks, {batches_});
  for (int output = 0; output < net.num_outputs(); ++output) {
    const Sums own = std::exchange(by_output_[output], {});
    const auto counts = GatherFromRanks(ranks, {own.values, own.size_varies ? 1.0 : 0.0});
    const auto elements = GatherFromRanks(ranks, own.by_element);
    const auto detections = GatherFromRanks(ranks, own.detections);
    Sums& sums = SumsOf(net, output);
    batches_ = 0;
    for (int rank = 0; rank < ranks->size(); ++rank) {
      if (batches[rank][0] > 0) {
        AddElements(elements[rank], 1, counts[rank][0], &sums);
      }
      sums.size_varies |= counts[rank][1] != 0;
      sums.detections.insert(sums.detections.end(), detections[rank].begin(),
                             detections[rank].end());
      batches_ += batches[rank][0];
    }
  }
}

template <typename Dtype>
OutputMeans::Sums& OutputMeans::SumsOf(const Net<Dtype>& net, int output) {
  const int id = net.output_blob_indices()[output];
  Sums& sums = by_output_[output];
  sums.name = net.blob_names()[id];
  sums.loss_weight = net.blob_loss_weights()[id];
  std::tie(sums.metric, sums.metric_top) = PooledMetricOf(net, id);
  return sums;
}

void OutputMeans::AddElements(const vector<double>& by_element, double weight, double values,
                              Sums* sums) const {
  sums->size_varies |= batches_ > 0 && by_element.size() != sums->by_element.size();
  sums->by_element.resize(std::max(by_element.size(), sums->by_element.size()));
  for (size_t i = 0; i < by_element.size(); ++i) {
    sums->by_element[i] += weight * by_element[i];
  }
  sums->values += values;
}

vector<OutputValue> OutputMeans::Means() const {
  vector<OutputValue> means;
  for (const auto& [output, sums] : by_output_) {
    if (sums.metric != nullptr) {
      for (const double value : sums.metric->TopFor(sums.by_element, sums.metric_top)) {
        means.push_back({sums.name, value, sums.loss_weight});
      }
      continue;
    }
    DetectionAccumulator detections;
    detections.Add(sums.detections);
    if (!detections.empty()) {
      means.push_back({sums.name, MeanAveragePrecision(detections), 0});
      continue;
    }
    if (sums.size_varies) {
      LOG(WARNING) << "The output \"" << ForTerminal(sums.name)
                   << "\" changes size between batches. Reporting one mean of its " << sums.values
                   << " values.";
      const double total = std::accumulate(sums.by_element.begin(), sums.by_element.end(), 0.0);
      means.push_back({sums.name, total / sums.values, sums.loss_weight});
      continue;
    }
    for (const double sum : sums.by_element) {
      means.push_back({sums.name, sum / batches_, sums.loss_weight});
    }
  }
  return means;
}

double OutputMeans::MeanAveragePrecision(const DetectionAccumulator& detections) const {
  const std::map<int, double> by_class = detections.AveragePrecisions(ap_version_);
  double sum = 0;
  for (const auto& [label, precision] : by_class) {
    LOG_IF(INFO, logs_classes_ && Caffe::root_solver()) << "class" << label << ": " << precision;
    sum += precision;
  }
  return sum / static_cast<double>(by_class.size());
}

string LossContributionText(const OutputValue& output) {
  const double weight = output.loss_weight;
  return weight == 0 ? "" : fmt::format(" (* {:g} = {:g} loss)", weight, weight * output.value);
}

template void OutputMeans::Add(const Net<float>&, double);
template void OutputMeans::Add(const Net<double>&, double);
template void OutputMeans::PoolOverRanks(const Net<float>&, Communicator*);
template void OutputMeans::PoolOverRanks(const Net<double>&, Communicator*);

}  // namespace caffe
