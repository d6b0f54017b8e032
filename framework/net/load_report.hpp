#pragma once

#include "framework/net.hpp"

namespace caffe {

// Logs what was loaded from `source`. Warns of the layers that were skipped and of those left
// fresh, with the nearest skipped name for each. An empty `source` means that nothing was read.
void LogLoadReport(const LoadReport& report, const string& source);

}  // namespace caffe
