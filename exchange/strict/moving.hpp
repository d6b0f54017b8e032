// The rewrites of layers that move or resample elements.
#pragma once

#include "exchange/strict/rewrites.hpp"

namespace caffe::strict {

// Swaps the axes in [first, middle) with those in [middle, last).
compose::Operand SwappedBlocks(compose::NetBuilder& net, const compose::Operand& x, int first,
                               int middle, int last);

compose::Operand RewriteCropCenter(Original& old, compose::NetBuilder& net);
compose::Operand RewriteExpand(Original& old, compose::NetBuilder& net);
compose::Operand RewriteInterp(Original& old, compose::NetBuilder& net);
compose::Operand RewritePermute(Original& old, compose::NetBuilder& net);
compose::Operand RewriteShuffleChannel(Original& old, compose::NetBuilder& net);
compose::Operand RewriteUpsample(Original& old, compose::NetBuilder& net);

}  // namespace caffe::strict
