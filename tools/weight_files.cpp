#include "tools/weight_files.hpp"

#include <algorithm>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "tools/command_line.hpp"
#include "tools/file_roles.hpp"

DEFINE_bool(allow_fresh, false, "Run layers that --weights leaves out, on their fillers' values");

namespace caffe {
namespace {

constexpr size_t kListedLayers = 8;

// `2 layers ("a", "b")`.
string ListLayers(const vector<string>& names) {
  const auto end = names.begin() + std::min(names.size(), kListedLayers);
  return fmt::format("{} (\"{}\"{})", Counted(names.size(), "layer"),
                     fmt::join(names.begin(), end, "\", \""), end == names.end() ? "" : ", ...");
}

// Those that have weights, unless the definition itself spells these out.
template <typename Dtype>
vector<string> LayersWithoutValues(const Net<Dtype>& net) {
  vector<string> names;
  for (const auto& layer : net.layers()) {
    if (!layer->blobs().empty() && layer->layer_param().blobs().empty()) {
      names.push_back(layer->layer_param().name());
    }
  }
  return names;
}

string NearestUnused(const vector<string>& fresh, const vector<string>& unused) {
  for (const string& name : fresh) {
    const string hint = DidYouMean(name, unused);
    if (!hint.empty()) {
      return fmt::format(" Layers are matched by name, and \"{}\" has no match.{}", name, hint);
    }
  }
  return unused.empty() ? "" : fmt::format(" The weights of {} went unused.", ListLayers(unused));
}

void ReportFresh(const string& paths, const vector<string>& fresh, const vector<string>& unused,
                 FreshLayers policy) {
  const string problem = fmt::format(
      "{} for {}.{}", paths.empty() ? "no --weights are given" : "there are no weights in " + paths,
      ListLayers(fresh), NearestUnused(fresh, unused));
  DOPPIO_REQUIRE(policy == FreshLayers::kWarn || FLAGS_allow_fresh,
                 "{} To run on the fillers' untrained values, add --allow_fresh.", problem);
  LOG(WARNING) << "Running on the fillers' untrained values: " << problem;
}

}  // namespace

template <typename Dtype>
void LoadWeightFiles(const string& paths, FreshLayers policy, Net<Dtype>* net) {
  vector<string> fresh = LayersWithoutValues(*net);
  vector<string> unused;
  for (const string& path : SplitList(paths)) {
    RequireRole(path, FileRole::kWeights);
    const LoadReport report = net->CopyTrainedLayersFrom(path);
    LOG_IF(INFO, !report.loaded.empty())
        << "Loaded " << ListLayers(report.loaded) << " from " << path;
    LOG_IF(INFO, !report.unused.empty())
        << "Skipped " << ListLayers(report.unused) << " of " << path << ": not in the net";
    const auto is_loaded = [&](const string& name) {
      return std::count(report.fresh.begin(), report.fresh.end(), name) == 0;
    };
    fresh.erase(std::remove_if(fresh.begin(), fresh.end(), is_loaded), fresh.end());
    unused.insert(unused.end(), report.unused.begin(), report.unused.end());
  }
  if (!fresh.empty()) {
    ReportFresh(paths, fresh, unused, policy);
  }
}

template void LoadWeightFiles(const string&, FreshLayers, Net<float>*);
template void LoadWeightFiles(const string&, FreshLayers, Net<double>*);

}  // namespace caffe
