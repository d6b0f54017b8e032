#include "exchange/strict/moving.hpp"

#include "base/check.hpp"
#include "exchange/axes.hpp"
#include "exchange/strict/compose/images.hpp"
#include "exchange/strict/compose/permuting.hpp"
#include "exchange/strict/compose/rearranging.hpp"

namespace caffe::strict {

using compose::NetBuilder;
using compose::Operand;

Operand RewriteCropCenter(Original& old, NetBuilder& net) {
  Operand y = old.x();
  for (int axis = 0; axis < y.rank(); ++axis) {
    const int64_t length = old.tops[0][axis];
    y = Piece(net, y, axis, (y.shape[axis] - length) / 2, length);
  }
  return y;
}

Operand RewriteExpand(Original& old, NetBuilder& net) {
  return Expanded(net, old.x(), old.tops[0]);
}

Operand RewriteInterp(Original& old, NetBuilder& net) {
  const InterpParameter& param = old.param.interp_param();
  Operand y = old.x();
  for (const int axis : {3, 2}) {
    y = Padded(net, y, axis, param.pad_beg(), param.pad_end(), 0);
    const int64_t size = old.tops[0][axis];
    if (size != y.shape[axis]) {
      y = Mixed(net, y, axis,
                compose::LinearInterpolation(y.shape[axis], size, param.align_corners()));
    }
  }
  return y;
}

Operand RewritePermute(Original& old, NetBuilder& net) {
  const auto& given = old.param.permute_param().order();
  return Permuted(net, old.x(), CompletedOrder({given.begin(), given.end()}, old.x().rank()));
}

// A channel shuffle is only seen between Reshapes that were added, not kept.
Operand RewriteReshape(Original& old, NetBuilder& net) {
  return net.target().Has("ShuffleChannel") ? ReshapedOrShuffled(net, old.x(), old.tops[0])
                                            : Operand();
}

Operand RewriteShuffleChannel(Original& old, NetBuilder& net) {
  const Shape& shape = old.x().shape;
  const int64_t groups = old.param.shuffle_channel_param().group();
  const Operand grouped =
      Reshaped(net, old.x(), {shape[0], groups, shape[1] / groups, shape.count(2)});
  return Reshaped(net, Permuted(net, grouped, {0, 2, 1, 3}), shape);
}

Operand RewriteUpsample(Original& old, NetBuilder& net) {
  DOPPIO_REQUIRE(old.bottoms.size() == 1, "Caffe 1.0 cannot unpool by a mask.");
  DOPPIO_REQUIRE(old.param.upsample_param().mode() == UpsampleParameter::NEAREST,
                 "it has mode: BILINEAR. Write it as an Interp layer, which Caffe 1.0 can follow.");
  return Upsampled(net, old.x(), old.tops[0].Sub(2));
}

}  // namespace caffe::strict
