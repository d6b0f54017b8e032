#pragma once

#include <string>

namespace caffe {

// Has Graphviz's `dot`, from the PATH, lay out a graph. `format` is "svg", "png" or "pdf". Throws
// if it is not installed, or fails.
std::string RenderGraph(const std::string& dot, const std::string& format);

}  // namespace caffe
