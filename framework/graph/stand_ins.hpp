#pragma once

#include "proto/caffe.pb.h"

namespace caffe {

// Puts built-in layers in the place of well-known Python ones: Proposal for the ProposalLayer of
// `rpn.proposal_layer`, with py-faster-rcnn's limits for the net's phase. A layer whose param_str
// asks for more than the built-in one does is left as it is, with a warning.
NetParameter WithStandIns(NetParameter net);

}  // namespace caffe
