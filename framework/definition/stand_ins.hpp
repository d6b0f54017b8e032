#pragma once

#include <functional>
#include <string>

#include "proto/caffe.pb.h"

namespace caffe {

// Replaces well-known Python layers with built-in ones when their modules are missing: the
// ProposalLayer of `rpn.proposal_layer` becomes Proposal, with py-faster-rcnn's limits for the
// net's phase. Throws if the param_str needs something that the built-in layer does not support.
NetParameter WithBuiltInReplacements(NetParameter net);

// A hook that tells whether Python can import a module. Empty in a process that runs no Python.
std::function<bool(const std::string& module)>& PythonModuleFinder();

}  // namespace caffe
