#include "framework/executor.hpp"

#include <utility>

#include "base/check.hpp"
#include "framework/fusion.hpp"
#include "framework/registry.hpp"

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
    : parts_(*parts), plan_(std::move(plan)) {
  for (size_t i = 0; i < plan_.steps.size(); ++i) {
    step_of_.resize(plan_.steps[i].last + 1, i);
  }
  vector<bool> written_later(parts_.blobs.size());
  for (int layer = parts_.wiring.layer_count() - 1; layer >= 0; --layer) {
    vector<bool>& overwritten = parts_.layers[layer]->overwritten_later_;
    overwritten.clear();
    for (const int top : parts_.wiring.tops[layer]) {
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
Dtype Executor<Dtype>::Forward(int first, int last) {
  Dtype loss = 0;
  for (int layer = first; layer <= last;) {
    const Step& step = StepOf(layer);
    const int end = step.first == layer && step.last <= last ? step.last : layer;
    At(parts_.places[layer], [&] {
      BeforeForward(layer);
      if (end > layer) {
        ForwardFused(step);
      } else {
        loss += ForwardLayer(layer);
      }
    });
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
    const bool fused = step.last == layer && step.first >= first && parts_.layers[layer]->unfuse_;
    const int end = fused ? step.first : layer;
    At(parts_.places[end], [&] {
      BeforeBackward(end);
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
Dtype Executor<Dtype>::ForwardLayer(int layer) {
  Layer<Dtype>& running = *parts_.layers[layer];
  running.BeginForward(parts_.bottoms[layer], parts_.tops[layer], plan_.backward.layers[layer]);
  running.Forward_cpu(parts_.bottoms[layer], parts_.tops[layer]);
  return running.EndForward(parts_.tops[layer]);
}

template <typename Dtype>
void Executor<Dtype>::ForwardFused(const Step& step) {
  const Blobs<Dtype>& top = parts_.tops[step.first];
  for (int layer = step.first; layer <= step.last; ++layer) {
    const bool by_itself = layer == step.first || !step.fuses_backward;
    parts_.layers[layer]->BeginForward(parts_.bottoms[layer], top,
                                       by_itself && plan_.backward.layers[layer]);
  }
  dynamic_cast<TakesEpilogue<Dtype>&>(*parts_.layers[step.first])
      .ForwardFused(parts_.bottoms[step.first], top, CurrentEpilogue(step));
  parts_.layers[step.last]->EndForward(top);
  for (int layer = step.first; layer <= step.last && step.fuses_backward; ++layer) {
    parts_.layers[layer]->unfuse_ = [this, &step] { Unfuse(step); };
  }
}

template <typename Dtype>
void Executor<Dtype>::BackwardFused(const Step& step) {
  Layer<Dtype>& head = *parts_.layers[step.first];
  const Blobs<Dtype>& top = parts_.tops[step.first];
  kernels::ChannelAffine gradient;
  head.WithForwardValues(top, [&] {
    gradient = dynamic_cast<TrainsEpilogue<Dtype>&>(head).BackwardFused(
        top, plan_.backward.bottoms[step.first], parts_.bottoms[step.first], CurrentEpilogue(step));
  });
  if (parts_.facts[step.first + 1].channel_affine) {
    dynamic_cast<ActsAsAffine&>(*parts_.layers[step.first + 1]).AddAffineGradient(gradient);
  }
}

template <typename Dtype>
const kernels::Epilogue& Executor<Dtype>::CurrentEpilogue(const Step& step) {
  uint64_t version = 1;
  for (int layer = step.first + 1; layer <= step.last; ++layer) {
    version = Random(version + parts_.layers[layer]->weights_version()).Next();
  }
  kernels::Epilogue& epilogue = epilogues_[step.first];
  if (epilogue.version == version) {
    return epilogue;
  }
  kernels::Epilogue fresh;
  for (int layer = step.first + 1; layer <= step.last; ++layer) {
    const Layer<Dtype>& follower = *parts_.layers[layer];
    if (parts_.facts[layer].channel_affine) {
      fresh.affine = Compose(follower.context(), fresh.affine,
                             dynamic_cast<const ActsAsAffine&>(follower).channel_affine());
    } else {
      fresh.activation = dynamic_cast<const ActsElementwise&>(follower).function();
    }
  }
  fresh.version = version;
  return epilogue = fresh;
}

template <typename Dtype>
void Executor<Dtype>::Unfuse(const Step& step) {
  Layer<Dtype>& head = *parts_.layers[step.first];
  Blob<Dtype>& top = *parts_.tops[step.first][0];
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
    top.set_data(head.overwritten_[0]);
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
    if (!parts_.bottoms[layer].empty() && !parts_.wiring.InPlace(layer, top)) {
      DiscardUnshared(parts_.blobs[top]->data());
    }
  }
}

template <typename Dtype>
void Executor<Dtype>::AfterForward(int layer) {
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
