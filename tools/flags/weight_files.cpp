#include "tools/flags/weight_files.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/net/int8.hpp"
#include "framework/net/load_report.hpp"
#include "framework/net/weight_files.hpp"
#include "tools/flags/file_roles.hpp"

DEFINE_bool(allow_fresh, false, "Run layers that --weights leaves out, on their fillers' values");

namespace caffe {
namespace {

template <typename Dtype>
LoadReport LoadFilesNamed(const string& paths, Net<Dtype>* net) {
  const vector<string> files = SplitWeightFiles(paths);
  for (const string& file : files) {
    RequireRole(file, FileRole::kWeights);
  }
  LoadReport report = LoadWeightFiles<Dtype>(files, {net});
  LOG_IF(WARNING, net->precision() == INT8 && !HasInt8Layers(*net))
      << "precision is INT8, but the weights have no input ranges, so nothing is rounded. "
         "`doppio quantize` finds those, and so does a solver with that precision.";
  return report;
}

void RefuseFresh(const vector<string>& fresh, const string& paths, const LoadReport& report) {
  DOPPIO_REQUIRE(
      fresh.empty() || FLAGS_allow_fresh,
      "{} for layer \"{}\"{}.{} To run on the fillers' untrained values, add --allow_fresh.",
      paths.empty() ? "no --weights are given" : "there are no weights in " + paths, fresh[0],
      fresh.size() == 1 ? "" : " and " + Counted(fresh.size() - 1, "other"),
      DidYouMean(fresh[0], report.unused));
}

// The names of the layers that `blobs` depend on.
std::set<string> LayersBehind(const vector<string>& blobs, const Net<float>& net) {
  std::set<const Blob<float>*> needed;
  for (const string& name : blobs) {
    needed.insert(&net.blob(name));
  }
  std::set<string> layers;
  for (int i = static_cast<int>(net.layers().size()) - 1; i >= 0; --i) {
    const Blobs<float>& tops = net.top_vecs()[i];
    if (std::any_of(tops.begin(), tops.end(), [&](auto* top) { return needed.count(top) > 0; })) {
      needed.insert(net.bottom_vecs()[i].begin(), net.bottom_vecs()[i].end());
      layers.insert(net.layer_names()[i]);
    }
  }
  return layers;
}

}  // namespace

template <typename Dtype>
void LoadNamedWeights(const string& paths, UntrainedLayers policy, Net<Dtype>* net) {
  const LoadReport report = LoadFilesNamed(paths, net);
  if (policy == UntrainedLayers::kRefuse) {
    RefuseFresh(report.fresh, paths, report);
  }
  LogLoadReport(report, ForTerminal(paths));
}

void LoadWeightsFor(const vector<string>& blobs, const string& paths, Net<float>* net) {
  const LoadReport report = LoadFilesNamed(paths, net);
  const std::set<string> needed = LayersBehind(blobs, *net);
  vector<string> fresh;
  std::copy_if(report.fresh.begin(), report.fresh.end(), std::back_inserter(fresh),
               [&](const string& layer) { return needed.count(layer) > 0; });
  RefuseFresh(fresh, paths, report);
  LogLoadReport(report, ForTerminal(paths));
}

template void LoadNamedWeights(const string&, UntrainedLayers, Net<float>*);
template void LoadNamedWeights(const string&, UntrainedLayers, Net<double>*);

}  // namespace caffe
