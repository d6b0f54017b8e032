#include "framework/net/load_report.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <glog/logging.h>

#include "base/text.hpp"

namespace caffe {
namespace {

// "a, b, c", or the first few and "and 150 more".
string Abridged(const vector<string>& names) {
  const size_t shown = std::min<size_t>(names.size(), 12);
  return fmt::format(
      "{}{}", ForTerminal(fmt::to_string(fmt::join(names.begin(), names.begin() + shown, ", "))),
      shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

}  // namespace

void LogLoadReport(const LoadReport& report, const string& source) {
  if (source.empty()) {
    LOG_IF(WARNING, !report.fresh.empty())
        << "No weights are given, so \"" << ForTerminal(report.fresh[0])
        << "\" and any later layers run on their fillers' untrained values.";
    return;
  }
  LOG(INFO) << "Loaded " << Counted(report.loaded.size(), "layer") << " from " << source
            << (report.loaded.empty() ? "" : ": ") << Abridged(report.loaded) << ".";
  LOG_IF(WARNING, !report.unused.empty())
      << "Skipped " << Counted(report.unused.size(), "layer") << " of " << source
      << " that the net lacks: " << Abridged(report.unused) << ".";
  if (report.unused.empty() && report.fresh.size() > 3) {
    LOG(WARNING) << report.fresh.size() << " layers are not in " << source
                 << ", and are left fresh: " << Abridged(report.fresh) << ".";
    return;
  }
  for (const string& name : report.fresh) {
    LOG(WARNING) << "Layer \"" << ForTerminal(name) << "\" is not in " << source
                 << ", and is left fresh." << DidYouMean(name, report.unused);
  }
}

}  // namespace caffe
