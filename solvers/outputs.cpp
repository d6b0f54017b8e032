#include "solvers/outputs.hpp"

#include <algorithm>
#include <numeric>
#include <string_view>

#include <fmt/format.h>
#include <glog/logging.h>

#include "base/text.hpp"

namespace caffe {
namespace {

template <typename Dtype>
bool IsTopOfType(const Net<Dtype>& net, int blob, std::string_view type) {
  for (size_t layer = 0; layer < net.layers().size(); ++layer) {
    const vector<int>& tops = net.top_ids(layer);
    if (net.layers()[layer]->type() == type && std::count(tops.begin(), tops.end(), blob) > 0) {
      return true;
    }
  }
  return false;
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
    Sums& sums = by_output_[output];
    sums.name = net.blob_names()[id];
    sums.loss_weight = net.blob_loss_weights()[id];
    const Shape& shape = net.blobs()[id]->dims();
    if (shape.rank() == 4 && shape[3] == 5 &&
        (for_detection_ || IsTopOfType(net, id, "DetectionEvaluate"))) {
      sums.detections.Add(values);
      continue;
    }
    sums.size_varies |= batches_ > 0 && values.size() != sums.by_element.size();
    sums.by_element.resize(std::max(values.size(), sums.by_element.size()));
    for (size_t i = 0; i < values.size(); ++i) {
      sums.by_element[i] += weight * values[i];
    }
    sums.values += weight * values.size();
  }
  batches_ += weight;
}

vector<OutputValue> OutputMeans::Means() const {
  vector<OutputValue> means;
  for (const auto& [output, sums] : by_output_) {
    if (!sums.detections.empty()) {
      means.push_back({sums.name, MeanAveragePrecision(sums.detections), 0});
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

double OutputMeans::MeanAveragePrecision(const DetectionTally& detections) const {
  const std::map<int, double> by_class = detections.AveragePrecisions(ap_version_);
  double sum = 0;
  for (const auto& [label, precision] : by_class) {
    LOG_IF(INFO, logs_classes_) << "class" << label << ": " << precision;
    sum += precision;
  }
  return sum / static_cast<double>(by_class.size());
}

string LossShareOf(const OutputValue& output) {
  const double weight = output.loss_weight;
  return weight == 0 ? "" : fmt::format(" (* {:g} = {:g} loss)", weight, weight * output.value);
}

template void OutputMeans::Add(const Net<float>&, double);
template void OutputMeans::Add(const Net<double>&, double);

}  // namespace caffe
