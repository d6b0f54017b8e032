// Products of matrices, and attention.
#pragma once

#include "exchange/strict/compose/net_builder.hpp"

namespace caffe::compose {

// a: (..., M, K), b: (..., K, N), or with `transpose_b` (..., N, K). Unless the target has MatMul,
// it takes the memory of all M x K x N terms.
Operand MatrixProduct(NetBuilder& net, const Operand& a, const Operand& b,
                      bool transpose_b = false);

struct AttentionOptions {
  float scale;
  bool causal;
  // Optional, and broadcast to the attention scores. A float mask is added to them. With a bool
  // mask, a query attends to the keys where the mask is above 0.
  Operand mask;
};

// Each operand is (batch, heads, length, features). The keys and values may have fewer heads. A
// query whose keys are all masked gives zeros.
Operand Attended(NetBuilder& net, const Operand& queries, const Operand& keys,
                 const Operand& values, const AttentionOptions& options);

}  // namespace caffe::compose
