#include "kernels/cpu/convolution/direct.hpp"

#include <algorithm>

#include "base/threads.hpp"
#include "kernels/cpu/convolution/overlap.hpp"
#include "kernels/cpu/convolution/patches.hpp"
#include "kernels/cpu/product/grouped_product.hpp"
#include "kernels/cpu/product/narrow_words.hpp"
#include "kernels/cpu/task_queue.hpp"

namespace caffe::kernels::cpu {
namespace {

// Many groups go to the threads whole; a few are each shared among them.
int GroupParts(int64_t groups) {
  return groups >= 4 * ThreadCount() || groups % ThreadCount() == 0 ? ThreadCount() : 1;
}

template <typename Body>
void ForEachGroup(int64_t groups, const Body& body) {
  const int parts = GroupParts(groups);
  TaskQueue queue(parts, groups);
  ParallelParts(parts, parts,
                [&](int part, int64_t /*begin*/, int64_t /*end*/) { queue.Work(part, body); });
}

// Weights that are not packed yet are, here.
void CorrelateNarrowGroups(const Context& context, const Tensor& x, const Placement& placement,
                           const GroupedFilters& filters, Words words, uint32_t padding,
                           const Finish& finish, const Tensor& y) {
  const GroupedFilters packed = filters.Packed(context.allocator);
  const Tensor w = packed.Of(0).weights;
  const Patches patches(context, x, placement, w.shape().Sub(2), y.shape().Sub(2), padding);
  const bool channels_last = ChannelsRunFastest(w.size(1));
  MultiplyGroups({filters.groups(), w.size(1) * patches.channel_step()},
                 patches.Matrix(channels_last, w.size(1)),
                 {FilterMatrix(w, channels_last), words, true}, finish, PixelAxes(y));
}

// Patches of a few planes are slow to pack, and need no packing on the left of a product.
bool PutsPatchesLeft(int64_t channels, int64_t groups) { return channels <= 4 && groups == 1; }

// Each tap has to fill a block of a product, and the images at one place a few tiles.
bool SkipsPadding(const Overlap& overlap, int64_t images, int64_t channels) {
  return images >= 12 && channels >= kMostDepth / 2 && overlap.Share() <= 0.8;
}

// A product for each tap, over only the pixels that it falls on. `dw` is channels-last.
void WeightGradientByTaps(const Context& context, const Overlap& overlap, const Tensor& x,
                          const Tensor& dy, Words words, const Tensor& dw) {
  const int64_t length = dw.shape().count(1);
  for (int64_t tap = 0; tap < overlap.kernel.count(); ++tap) {
    float* const sums = dw.data<float>() + tap * x.size(1);
    const Tensor reached = overlap.OutputsOf(tap, dy);
    if (reached.count() > 0) {
      MultiplyViews(context, Pixels(reached).Transposed(),
                    {Pixels(overlap.InputsOf(tap, x)), words},
                    {sums, {dw.size(0), length}, {x.size(1), 1}});
      continue;
    }
    for (int64_t filter = 0; filter < dw.size(0); ++filter) {
      std::fill_n(sums + filter * length, x.size(1), 0.0F);
    }
  }
}

// For the groups that run at once, each of which takes of_group().
size_t GroupsBytes(int64_t groups, FunctionRef<size_t()> of_group) {
  const int parts = GroupParts(groups);
  if (parts == 1) {
    return of_group();
  }
  const SerialScope as_in_a_part;
  return parts * of_group();
}

size_t CorrelateBytes(const Shape& x, const Placement& placement, const Shape& kernel,
                      int64_t groups, const Shape& y) {
  const int64_t channels = x[1] / groups;
  if (AreManyNarrowGroups(groups, y[1] / groups)) {
    return Patches::Bytes(x, placement, kernel, y.Sub(2)) +
           x[1] * kernel.count() * RoundUp(y[1] / groups, PanelWidth()) * sizeof(float);
  }
  return GroupsBytes(groups, [&] {
    return Patches::Bytes(x.With(1, channels), placement, kernel, y.Sub(2)) +
           ProductScratchBytes(y[0] * y.count(2), y[1] / groups, channels * kernel.count(),
                               Order::kFixed);
  });
}

}  // namespace

void DirectConvolve(const Context& context, const Placement& placement, const Tensor& x,
                    const GroupedFilters& filters, const Rounding& rounding, const Finish& finish,
                    const Tensor& y) {
  const Words words = WordsOf(rounding.type);
  const uint32_t padding = PaddingWord(rounding);
  const int64_t groups = filters.groups();
  if (AreManyNarrowGroups(groups, y.size(1) / groups)) {
    CorrelateNarrowGroups(context, x, placement, filters, words, padding, finish, y);
    return;
  }
  const Shape filter = filters.Of(0).weights.shape().Sub(1);
  const Overlap overlap = {placement, x.shape().Sub(2), filter.Sub(1), y.shape().Sub(2)};
  const bool skips = padding == 0 && SkipsPadding(overlap, x.size(0), filter[0]);
  const auto is_padding = [&](int64_t place, Span depth) {
    return !overlap.Reads(place, {depth.begin / filter[0], CeilDivide(depth.end, filter[0])});
  };
  const LeftZeros zeros = {x.size(0), is_padding};
  const PixelOrder order = skips ? PixelOrder::kByPlace : PixelOrder::kByImage;
  const Axes pixels = PixelAxes(y, order);
  ForEachGroup(groups, [&](int64_t group) {
    const auto [w, packed] = filters.Of(group);
    const Patches patches(context, GroupOf(x, 1, group, groups), placement, w.shape().Sub(2),
                          y.shape().Sub(2), padding);
    const bool channels_last = ChannelsRunFastest(w.size(1));
    MultiplyViews(context, patches.Matrix(channels_last, w.size(1), order),
                  {FilterMatrix(w, channels_last), words, packed}, finish.From(group * w.size(0)),
                  pixels, Order::kFixed, skips ? &zeros : nullptr);
  });
}

Tensor DirectWeightGradient(const Context& context, const ConvolutionGeometry& geometry,
                            const Tensor& x, const Tensor& dy, Words words) {
  const int64_t groups = geometry.groups;
  const auto patches_of = [&](int64_t group) {
    return Patches(context, GroupOf(x, 1, group, groups), PlacementOf(geometry), geometry.kernel,
                   dy.shape().Sub(2));
  };
  const Shape shape = Shape{dy.size(1), x.size(1) / groups}.Append(geometry.kernel);
  const int64_t length = shape.count(1);
  if (PutsPatchesLeft(x.size(1), groups)) {
    const Tensor transposed = context.Empty({length, shape[0]}, x.type());
    MultiplyViews(context, patches_of(0).Matrix(false, shape[1]).Transposed(), {Pixels(dy), words},
                  {transposed.data<float>(), {length, shape[0]}, {shape[0], 1}});
    return context.Reshaped(transposed.Transposed(), shape);
  }
  const bool channels_last = x.strides()[1] == 1;  // Patches are then read in long runs.
  Tensor dw =
      context.Empty(shape, x.type(), channels_last ? Layout::kChannelsLast : Layout::kPlain);
  const Overlap overlap = {PlacementOf(geometry), x.shape().Sub(2), geometry.kernel,
                           dy.shape().Sub(2)};
  ForEachGroup(groups, [&](int64_t group) {
    const Tensor part = GroupOf(dw, 0, group, groups);
    if (channels_last && SkipsPadding(overlap, x.size(0), shape[1])) {
      WeightGradientByTaps(context, overlap, GroupOf(x, 1, group, groups),
                           GroupOf(dy, 1, group, groups), words, part);
      return;
    }
    MultiplyViews(context, Pixels(GroupOf(dy, 1, group, groups)).Transposed(),
                  {patches_of(group).Matrix(channels_last, shape[1]), words},
                  {part.data<float>(), {part.size(0), length}, {length, 1}});
  });
  return dw;
}

size_t DirectScratchBytes(const ConvolutionCall& call) {
  const ConvolutionGeometry& geometry = call.geometry;
  const int64_t groups = geometry.groups;
  if (call.pass == ConvolutionCall::kForward) {
    return CorrelateBytes(call.x, PlacementOf(geometry), geometry.kernel, groups, call.y);
  }
  if (call.pass == ConvolutionCall::kInputGradient) {
    size_t most = 0;
    ForEachPhase(geometry, call.x.Sub(2), [&](const Phase& phase) {
      if (phase.taps.count() > 0) {
        most = std::max(most, CorrelateBytes(call.y, phase.placement, phase.taps, groups,
                                             call.x.Sub(0, 2).Append(phase.positions)));
      }
    });
    return most;
  }
  const Shape dw = call.WeightShape();
  const int64_t pixels = call.y[0] * call.y.count(2);
  const size_t patches =
      Patches::Bytes(call.x.With(1, dw[1]), PlacementOf(geometry), geometry.kernel, call.y.Sub(2));
  if (PutsPatchesLeft(call.x[1], groups)) {
    return std::max(patches + ProductScratchBytes(dw.count(1), dw[0], pixels),
                    dw.count() * sizeof(float));
  }
  const bool by_taps = SkipsPadding(
      {PlacementOf(geometry), call.x.Sub(2), geometry.kernel, call.y.Sub(2)}, call.x[0], dw[1]);
  return GroupsBytes(groups, [&] {
    return by_taps ? ProductScratchBytes(dw[0] / groups, dw[1], pixels)
                   : patches + ProductScratchBytes(dw[0] / groups, dw.count(1), pixels);
  });
}

}  // namespace caffe::kernels::cpu
