#include "tools/weight_files.hpp"

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/net_load_report.hpp"
#include "framework/net_weight_files.hpp"
#include "tools/file_roles.hpp"

DEFINE_bool(allow_fresh, false, "Run layers that --weights leaves out, on their fillers' values");

namespace caffe {
namespace {

string DescribeFresh(const string& paths, const LoadReport& report) {
  const size_t others = report.fresh.size() - 1;
  return fmt::format("{} for layer \"{}\"{}.{}",
                     paths.empty() ? "no --weights are given" : "there are no weights in " + paths,
                     report.fresh[0], others == 0 ? "" : " and " + Counted(others, "other"),
                     DidYouMean(report.fresh[0], report.unused));
}

}  // namespace

template <typename Dtype>
void LoadNamedWeights(const string& paths, FreshLayers policy, Net<Dtype>* net) {
  const vector<string> files = SplitWeightFiles(paths);
  for (const string& file : files) {
    RequireRole(file, FileRole::kWeights);
  }
  const LoadReport report = LoadWeightFiles<Dtype>(files, {net});
  DOPPIO_REQUIRE(report.fresh.empty() || policy == FreshLayers::kWarn || FLAGS_allow_fresh,
                 "{} To run on the fillers' untrained values, add --allow_fresh.",
                 DescribeFresh(paths, report));
  LogLoadReport(report, paths);
}

template void LoadNamedWeights(const string&, FreshLayers, Net<float>*);
template void LoadNamedWeights(const string&, FreshLayers, Net<double>*);

}  // namespace caffe
