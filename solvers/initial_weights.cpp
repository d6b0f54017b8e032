#include "solvers/initial_weights.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include <fmt/format.h>
#include <glog/logging.h>

#include "base/text.hpp"
#include "framework/graph/describe.hpp"
#include "kernels/update.hpp"

namespace caffe {
namespace {

bool Lists(const vector<string>& names, const string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

void KeepThoseIn(const vector<string>& others, vector<string>* names) {
  const auto absent = [&](const string& name) { return !Lists(others, name); };
  names->erase(std::remove_if(names->begin(), names->end(), absent), names->end());
}

void AddNewNames(const vector<string>& more, vector<string>* names) {
  const vector<string> before = *names;
  std::copy_if(more.begin(), more.end(), std::back_inserter(*names),
               [&](const string& name) { return !Lists(before, name); });
}

// "a, b, c", or the first few and "and 150 more".
string Abridged(const vector<string>& names) {
  const size_t shown = std::min<size_t>(names.size(), 12);
  return fmt::format("{}{}", fmt::join(names.begin(), names.begin() + shown, ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

bool LacksWeightFiller(const LayerParameter& layer) {
  if (layer.type() == "Convolution" || layer.type() == "Deconvolution") {
    return !layer.convolution_param().has_weight_filler();
  }
  return layer.type() == "InnerProduct" && !layer.inner_product_param().has_weight_filler();
}

}  // namespace

vector<string> SplitWeightFiles(const string& list) {
  std::error_code ignored;
  if (std::filesystem::exists(list, ignored)) {
    return {list};
  }
  vector<string> files;
  std::istringstream stream(list);
  for (string file; std::getline(stream >> std::ws, file, ',');) {
    if (!file.empty()) {
      files.push_back(file.substr(0, file.find_last_not_of(" \t\r\n") + 1));
    }
  }
  return files;
}

template <typename Dtype>
LoadReport LoadWeightFiles(const vector<string>& files, const vector<Net<Dtype>*>& nets) {
  LoadReport total = nets.at(0)->LoadWeights({}, "");
  for (const string& file : files) {
    const vector<LayerWeights> weights = ReadWeights(file);
    LoadReport report = nets[0]->LoadWeights(weights, file);
    for (size_t i = 1; i < nets.size(); ++i) {
      KeepThoseIn(nets[i]->LoadWeights(weights, file).unused, &report.unused);
    }
    AddNewNames(report.loaded, &total.loaded);
    AddNewNames(report.unused, &total.unused);
    KeepThoseIn(report.fresh, &total.fresh);
  }
  return total;
}

void LogLoadReport(const LoadReport& report, const string& source) {
  LOG(INFO) << "Loaded " << Counted(report.loaded.size(), "layer") << " from " << source
            << (report.loaded.empty() ? "" : ": ") << Abridged(report.loaded) << ".";
  LOG_IF(WARNING, !report.unused.empty())
      << "Skipped " << Counted(report.unused.size(), "layer") << " of " << source
      << " that the net lacks: " << Abridged(report.unused) << ".";
  for (const string& name : report.fresh) {
    LOG(WARNING) << "Layer \"" << name << "\" is not in " << source << ", and is left fresh."
                 << DidYouMean(name, report.unused);
  }
}

template <typename Dtype>
void WarnOfZeroWeights(const Net<Dtype>& net) {
  for (const auto& layer : net.layers()) {
    const bool zero = LacksWeightFiller(layer->layer_param()) && layer->param_propagate_down(0) &&
                      kernels::SumOfSquares(net.context(), layer->blobs()[0]->data_tensor()) == 0;
    LOG_IF(WARNING, zero)
        << Describe(layer->layer_param())
        << ": it has no weight_filler and no loaded weights, so it starts from "
           "all zeros and may never learn. Add weight_filler { type: \"xavier\" }.";
  }
}

template LoadReport LoadWeightFiles(const vector<string>&, const vector<Net<float>*>&);
template LoadReport LoadWeightFiles(const vector<string>&, const vector<Net<double>*>&);
template void WarnOfZeroWeights(const Net<float>&);
template void WarnOfZeroWeights(const Net<double>&);

}  // namespace caffe
