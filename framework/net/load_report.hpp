#pragma once

#include "framework/net.hpp"

namespace caffe {

// Logs what was loaded from `source`. Warns about skipped layers, and about layers that got no
// weights, suggesting the most similar skipped name. An empty `source` means that nothing was read.
void LogLoadReport(const LoadReport& report, const string& source);

}  // namespace caffe
