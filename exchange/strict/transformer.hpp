// The rewrites of transformer layers and related ones.
#pragma once

#include "exchange/strict/rewrites.hpp"

namespace caffe::strict {

compose::Operand RewriteAttention(Original& old, compose::NetBuilder& net);
compose::Operand RewriteGroupNorm(Original& old, compose::NetBuilder& net);
compose::Operand RewriteLayerNorm(Original& old, compose::NetBuilder& net);
compose::Operand RewriteMatMul(Original& old, compose::NetBuilder& net);

}  // namespace caffe::strict
