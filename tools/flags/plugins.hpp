#pragma once

namespace caffe {

// Loads the shared libraries that --plugin names, whose layers and solvers register themselves.
void LoadPlugins();

}  // namespace caffe
