#pragma once

#include <functional>
#include <string>

#include "proto/caffe.pb.h"

namespace caffe {

// Puts built-in layers in the place of well-known Python ones whose modules the user lacks:
// Proposal for the ProposalLayer of `rpn.proposal_layer`, with py-faster-rcnn's limits for the
// net's phase. Throws if its param_str asks for more than the built-in layer does.
NetParameter WithStandIns(NetParameter net);

// Whether the running Python can import a module. Empty in a process without one.
std::function<bool(const std::string& module)>& PythonModuleFinder();

}  // namespace caffe
