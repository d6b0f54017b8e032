#pragma once

#include <string>

namespace caffe {

// Runs Graphviz's `dot`, from the PATH, to render a graph. `format` is "svg", "png" or "pdf".
// Throws if it is not installed, or fails.
std::string RenderGraph(const std::string& dot, const std::string& format);

}  // namespace caffe
