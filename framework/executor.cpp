#include "framework/executor.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "framework/fusion.hpp"
#include "framework/graph/describe.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {
namespace {

// Memory that ShareData or ShareDiff gave to a second blob is not the plan's to drop.
void DiscardUnshared(const shared_ptr<SyncedMemory>& memory) {
  if (memory.unique()) {
    memory->Discard();
  }
}

void ReleaseUnshared(const shared_ptr<SyncedMemory>& memory) {
  if (memory.unique()) {
    memory->Release();
  }
}

}  // namespace

template <typename Dtype>
Executor<Dtype>::Executor(const NetParts<Dtype>* parts, Plan plan)
    : parts_(*parts), plan_(std::move(plan)), shares_(parts->layers.size()) {
  for (size_t i = 0; i < plan_.steps.size(); ++i) {
    step_of_.resize(plan_.steps[i].last + 1, i);
  }
  vector<bool> written_later(parts_.blobs.size());
  for (int layer = parts_.wiring.layer_count() - 1; layer >= 0; --layer) {
    vector<bool>& overwritten = parts_.layers[layer]->overwritten_later_;
    const vector<int>& tops = parts_.wiring.tops[layer];
    shares_[layer] =
        plan_.releases.empty() && parts_.facts[layer].view &&
        std::none_of(tops.begin(), tops.end(), [&](int top) { return written_later[top]; });
    overwritten.clear();
    for (const int top : tops) {
      overwritten.push_back(written_later[top] && parts_.facts[layer].backward_reads_outputs);
      written_later[top] = true;
    }
  }
}

template <typename Dtype>
Executor<Dtype>::~Executor() {
  for (const auto& layer : parts_.layers) {
    layer->Forget();  // A layer may outlive its net, and must not call back into it.
  }
}

template <typename Dtype>
void Executor<Dtype>::Adopt(Layer<Dtype>* layer, std::shared_ptr<Runtime> runtime) {
  layer->runtime_ = std::move(runtime);
}

template <typename Dtype>
Tensor Executor<Dtype>::Forward(int first, int last) {
  Tensor loss;
  for (int layer = first; layer <= last;) {
    const Step& step = StepOf(layer);
    const bool whole = step.first == layer && step.last <= last && !IsWatched(step);
    const int end = whole ? step.last : layer;
    for (int each = layer; each <= end; ++each) {
      BeforeForward(each);
    }
    if (whole && (step.last > step.first || step.join >= 0)) {
      ForwardFused(step);
    } else if (Tensor term = InLayer(parts_.definition(layer), [&] { return ForwardLayer(layer); });
               term.defined()) {
      loss = loss.defined() ? kernels::Add(parts_.layers[layer]->context(), loss, term) : term;
    }
    for (; layer <= end; ++layer) {
      AfterForward(layer);
    }
  }
  return loss;
}

template <typename Dtype>
void Executor<Dtype>::Backward(int last, int first) {
  for (int layer = last; layer >= first;) {
    const Step& step = StepOf(layer);
    const auto layers = parts_.layers.begin();
    const bool fused = step.last == layer && step.first >= first &&
                       std::all_of(layers + step.first, layers + step.last + 1,
                                   [](const auto& each) { return each->unfuse_ != nullptr; });
    const int end = fused ? step.first : layer;
    InLayer(parts_.definition(end), [&] {
      for (int each = layer; each >= end; --each) {
        BeforeBackward(each);
      }
      if (fused) {
        BackwardFused(step);
      } else if (plan_.backward.layers[layer]) {
        parts_.layers[layer]->Backward(parts_.tops[layer], plan_.backward.bottoms[layer],
                                       parts_.bottoms[layer]);
      }
    });
    for (; layer >= end; --layer) {
      AfterBackward(layer);
    }
  }
}

template <typename Dtype>
bool Executor<Dtype>::IsWatched(const Step& step) const {
  for (int layer = step.first; layer < step.last; ++layer) {
    const Blob<Dtype>* const between = parts_.tops[layer][0];
    if (between != parts_.tops[step.last][0] && between->data()->handed_out()) {
      return true;
    }
  }
  return false;
}

template <typename Dtype>
Tensor Executor<Dtype>::ForwardLayer(int layer) {
  Layer<Dtype>& running = *parts_.layers[layer];
  running.BeginForward(parts_.bottoms[layer], parts_.tops[layer], plan_.backward.layers[layer]);
  if (shares_[layer]) {
    ShareWithTops(layer);
  }
  running.ComputeForward(parts_.bottoms[layer], parts_.tops[layer]);
  return running.EndForward(parts_.tops[layer]);
}

// As in Caffe, a write to a view's bottom then shows in its tops without running it again. A top
// whose own memory was handed out keeps that, and gets copies.
template <typename Dtype>
void Executor<Dtype>::ShareWithTops(int layer) {
  for (const int top : parts_.wiring.tops[layer]) {
    if (!parts_.blobs[top]->data()->handed_out() || sharing_blobs_.count(top) > 0) {
      parts_.blobs[top]->ShareData(*parts_.bottoms[layer][0]);
      sharing_blobs_.insert(top);
    }
  }
}

template <typename Dtype>
void Executor<Dtype>::ForwardFused(const Step& step) {
  for (int layer = step.first; layer <= step.last; ++layer) {
    const bool by_itself = layer == step.first || !step.fuses_backward;
    InLayer(parts_.definition(layer), [&] {
      parts_.layers[layer]->BeginForward(parts_.bottoms[layer], parts_.tops[layer],
                                         by_itself && plan_.backward.layers[layer]);
    });
  }
  // An epilogue's addend has the result's shape, which is known only now.
  if (step.sum >= 0 && parts_.bottoms[step.sum][0]->dims() != parts_.bottoms[step.sum][1]->dims()) {
    for (int layer = step.first; layer <= step.last; ++layer) {
      InLayer(parts_.definition(layer), [&] { ForwardLayer(layer); });
    }
    return;
  }
  InLayer(parts_.definition(step.first), [&] {
    kernels::Epilogue epilogue = EpilogueOf(step);
    if (step.sum >= 0) {
      epilogue.addend = parts_.bottoms[step.sum][step.addend]->data_tensor();
    }
    if (step.join >= 0) {
      epilogue.destination = PlaceInJoin(step);
    }
    dynamic_cast<TakesEpilogue<Dtype>&>(*parts_.layers[step.first])
        .ForwardFused(parts_.bottoms[step.first], parts_.tops[step.last], epilogue);
  });
  parts_.layers[step.last]->EndForward(parts_.tops[step.last]);
  for (int layer = step.first; layer < step.last; ++layer) {
    Blob<Dtype>* const between = parts_.tops[layer][0];
    if (between != parts_.tops[step.last][0] && between != parts_.bottoms[step.first][0]) {
      ReleaseUnshared(between->data());  // It was never written.
    }
  }
  for (int layer = step.first; layer <= step.last && step.fuses_backward; ++layer) {
    parts_.layers[layer]->unfuse_ = [this, &step] { Unfuse(step); };
  }
}

template <typename Dtype>
void Executor<Dtype>::BackwardFused(const Step& step) {
  Layer<Dtype>& head = *parts_.layers[step.first];
  kernels::EpilogueGradients gradients;
  head.WithForwardValues(parts_.tops[step.first], [&] {
    gradients = dynamic_cast<TrainsEpilogue<Dtype>&>(head).BackwardFused(
        parts_.tops[step.last], plan_.backward.bottoms[step.first], parts_.bottoms[step.first],
        EpilogueOf(step));
  });
  if (parts_.facts[step.first + 1].channel_affine) {
    dynamic_cast<ActsAsAffine&>(*parts_.layers[step.first + 1]).AddAffineGradient(gradients.affine);
  }
  if (step.sum >= 0 && plan_.backward.bottoms[step.sum][step.addend]) {
    parts_.bottoms[step.sum][step.addend]->set_diff(gradients.addend);
  }
}

template <typename Dtype>
kernels::Epilogue Executor<Dtype>::EpilogueOf(const Step& step) {
  uint64_t version = 1;
  int end = step.first + 1;
  for (; end <= step.last && parts_.facts[end].channel_affine; ++end) {
    version = Random(version + parts_.layers[end]->weights_version()).Next();
  }
  ComposedAffine& composed = affines_[step.first];
  if (composed.version != version) {
    kernels::ChannelAffine affine;
    for (int layer = step.first + 1; layer < end; ++layer) {
      const Layer<Dtype>& follower = *parts_.layers[layer];
      affine = Compose(follower.context(), affine,
                       dynamic_cast<const ActsAsAffine&>(follower).channel_affine());
    }
    composed = {version, affine};
  }
  kernels::Epilogue epilogue;
  epilogue.affine = composed.affine;
  if (parts_.facts[step.last].elementwise) {
    epilogue.activation =
        dynamic_cast<const ActsElementwise&>(*parts_.layers[step.last]).function();
  }
  return epilogue;
}

template <typename Dtype>
Tensor Executor<Dtype>::PlaceInJoin(const Step& step) {
  const Blob<Dtype>* const result = parts_.tops[step.last][0];
  int64_t start = 0;
  int64_t channels = 0;
  for (const Blob<Dtype>* part : parts_.bottoms[step.join]) {
    start = part == result ? channels : start;
    channels += part->shape(1);
  }
  const Shape shape = result->dims().With(1, channels);
  Join& join = joined_[step.join];
  // A part that was written is some blob's value, which must not change under it.
  if (!join.whole.defined() || join.whole.shape() != shape || step.first <= join.last_writer) {
    join.whole = parts_.layers[step.first]->context().Empty(shape, ElementTypeOf<Dtype>(),
                                                            Layout::kChannelsLast);
  }
  join.last_writer = step.first;
  return join.whole.Slice(1, start, result->shape(1));
}

template <typename Dtype>
void Executor<Dtype>::Unfuse(const Step& step) {
  DOPPIO_REQUIRE(step.sum < 0 || !parts_.bottoms[step.sum][step.addend]->data()->released(),
                 "with its outputs listed, the net runs this layer backward only together with "
                 "layers {} to {}.",
                 step.first, step.last);
  Layer<Dtype>& head = *parts_.layers[step.first];
  Blob<Dtype>& top = *parts_.tops[step.last][0];
  // The second pass must not show: not in running statistics, nor in a top overwritten since.
  vector<std::pair<Blob<Dtype>*, Tensor>> unchanged;
  const auto keep = [&](Blob<Dtype>* blob) {
    unchanged.emplace_back(blob, blob->data()->Snapshot(blob->dims(), ElementTypeOf<Dtype>()));
  };
  for (const auto& weight : head.blobs()) {
    keep(weight.get());
  }
  if (!top.data()->released()) {
    keep(&top);
  }
  if (head.overwritten_[0].defined()) {
    parts_.tops[step.first][0]->set_data(head.overwritten_[0]);
  }
  for (int layer = step.first; layer <= step.last; ++layer) {
    ForwardLayer(layer);
  }
  for (const auto& [blob, value] : unchanged) {
    blob->set_data(value);
  }
}

// Old values go before the new ones are made, which then reuse their memory.
template <typename Dtype>
void Executor<Dtype>::BeforeForward(int layer) {
  for (const int top : parts_.wiring.tops[layer]) {
    if (parts_.facts[layer].built_in && !parts_.bottoms[layer].empty() &&
        !parts_.wiring.InPlace(layer, top)) {
      DiscardUnshared(parts_.blobs[top]->data());
    }
  }
}

template <typename Dtype>
void Executor<Dtype>::AfterForward(int layer) {
  joined_.erase(layer);
  if (plan_.releases.empty()) {
    return;
  }
  for (const int blob : plan_.releases[layer].data_after_forward) {
    ReleaseUnshared(parts_.blobs[blob]->data());
  }
}

template <typename Dtype>
void Executor<Dtype>::BeforeBackward(int layer) {
  // A top that no layer gave a gradient this time has a gradient of zero.
  for (Blob<Dtype>* top : parts_.tops[layer]) {
    if (top->diff()->released()) {
      top->diff()->Discard();
    }
  }
  const vector<int>& bottoms = parts_.wiring.bottoms[layer];
  for (size_t i = 0; i < bottoms.size(); ++i) {
    if (plan_.backward.bottoms[layer][i] && !parts_.wiring.InPlace(layer, bottoms[i])) {
      DiscardUnshared(parts_.blobs[bottoms[i]]->diff());
    }
  }
}

template <typename Dtype>
void Executor<Dtype>::AfterBackward(int layer) {
  if (plan_.releases.empty()) {
    return;
  }
  parts_.layers[layer]->Forget();
  for (const int blob : plan_.releases[layer].data_after_backward) {
    ReleaseUnshared(parts_.blobs[blob]->data());
  }
  for (const int blob : plan_.releases[layer].diffs_after_backward) {
    ReleaseUnshared(parts_.blobs[blob]->diff());
  }
}

DOPPIO_INSTANTIATE(Executor);

}  // namespace caffe
