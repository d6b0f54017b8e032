#include "framework/graph_layer.hpp"

#include "framework/registry.hpp"
#include "framework/running/backward.hpp"
#include "framework/running/forward.hpp"
#include "framework/running/tracing.hpp"

namespace caffe {
namespace {

// With every blob kept, and the gradients of the weights that learn.
template <typename Dtype>
Segment<Dtype> SegmentOf(const StandaloneLayer<Dtype>& alone, const vector<bool>& propagate_down) {
  const Layer<Dtype>& layer = *alone.layer;
  Segment<Dtype> segment;
  segment.Append(
      alone.layer, alone.lowerable, alone.bottom, alone.top,
      [&](int i) { return kDiffKept | RoleIf(propagate_down[i], kGradient); },
      [&](int i) {
        const bool shows_bottom = LayerRegistry<Dtype>::Has(layer.layer_param().type(), kView) &&
                                  alone.top[i] != alone.bottom[0] &&
                                  alone.top[i]->data() == alone.bottom[0]->data();
        return kDiffKept | (shows_bottom ? kAlias : kKept) |
               RoleIf(layer.overwritten_later(i), kOverwritten);
      },
      [&](int i) {
        return RoleIf(layer.param_propagate_down(i), kGradient) |
               RoleIf(!layer.for_backward(), kPackable) |
               RoleIf(alone.layer->blobs()[i]->data()->handed_out(), kHandedOut);
      });
  return segment;
}

CompileOptions OptionsAlone(const Context& context) {
  CompileOptions options;
  options.fuse = context.backend != Backend::kReference;
  return options;
}

}  // namespace

template <typename Dtype>
void StandaloneLayer<Dtype>::Reshape() const {
  Segment<Dtype> segment = SegmentOf(*this, vector<bool>(bottom.size()));
  InferTops(&segment);
}

template <typename Dtype>
void StandaloneLayer<Dtype>::Forward() const {
  vector<bool> expected;
  for (size_t i = 0; i < bottom.size(); ++i) {
    expected.push_back(layer->AllowForceBackward(i));
  }
  Segment<Dtype> segment = SegmentOf(*this, expected);
  for (Roles& roles : segment.roles) {
    roles &= ~RoleIf(!layer->for_backward(), kGradient);
  }
  const Context& context = layer->context();
  RunForward(CompileForward(TraceWithData(&segment), segment.roles, OptionsAlone(context)), context,
             {}, &segment);
}

template <typename Dtype>
void StandaloneLayer<Dtype>::Backward(const vector<bool>& propagate_down) const {
  Segment<Dtype> segment = SegmentOf(*this, propagate_down);
  RunBackward(layer->context(), OptionsAlone(layer->context()), {}, &segment);
}

template struct StandaloneLayer<float>;
template struct StandaloneLayer<double>;

}  // namespace caffe
