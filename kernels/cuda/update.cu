// The update of all weights, in one launch.
#include "base/visit_type.hpp"
#include "kernels/cuda/blocks/columns.hpp"
#include "kernels/cuda/stored.hpp"
#include "kernels/cuda/tensor_table.hpp"
#include "kernels/cuda/zip.hpp"
#include "kernels/update.hpp"
#include "kernels/update_rules.hpp"

namespace caffe::kernels::cuda {
namespace {

// One weight's part in an update. Of its tensors, those that are null are left out.
template <typename T, typename Rule>
struct UpdatedWeight {
  struct Element {
    T weight;
    T derivative;
    T first;
    T second;
  };

  DOPPIO_PORTABLE int64_t ChannelsLast(int64_t i) const {
    if (taps == 1) {
      return i;
    }
    const int within = i % (taps * channels);
    return i - within + within % taps * channels + within / taps;
  }

  DOPPIO_PORTABLE Element Read(int64_t i) const {
    return {weight[i], gradient != nullptr ? gradient[gradient_is_plain ? i : ChannelsLast(i)] : 0,
            history[i], second_history != nullptr ? second_history[i] : 0};
  }

  DOPPIO_PORTABLE void Update(int64_t i, const Rule& clipped, Element old) const {
    const T step = scalar::UpdateOf(clipped, l1, old.derivative, old.weight, old.first, old.second);
    const T next = old.weight - step;
    weight[i] = next;
    history[i] = old.first;
    if (second_history != nullptr) {
      second_history[i] = old.second;
    }
    if (subtracted != nullptr) {
      subtracted[i] = step;
    }
    if (rounded != nullptr) {
      rounded[ChannelsLast(i)] = RoundTo<BFloat16>(static_cast<float>(next));
    }
  }

  const T* gradient;
  T* weight;
  T* history;
  T* second_history;
  T* subtracted;
  BFloat16* rounded;
  int64_t count;
  int channels;  // The weight is (filters, channels, taps).
  int taps;
  Rule rule;
  bool l1;
  bool gradient_is_plain;  // Or else channels-last.
};

template <typename T, typename Rule>
void UpdateElements(const Context& context, const std::vector<WeightUpdate>& updates,
                    const Clipping& clipping, const std::vector<Tensor>& subtracted) {
  using Entry = UpdatedWeight<T, Rule>;
  constexpr int64_t kThreadsAChunk = 256;
  constexpr int kAtOnce = 4;
  using Table = TensorTable<Entry, kAtOnce * kThreadsAChunk>;
  std::vector<Entry> entries;
  for (size_t i = 0; i < updates.size(); ++i) {
    const auto& [settings, gradient, target, rounded] = updates[i];
    const bool plain = !gradient.defined() || gradient.Is(Layout::kPlain);
    const Shape& shape = target.weight.shape();
    const bool reorders = shape.rank() > 2 && (rounded.defined() || !plain);
    entries.push_back(
        {Elements<T>(context, gradient), Elements<T>(context, target.weight),
         Elements<T>(context, target.history), Elements<T>(context, target.second_history),
         Elements<T>(context, subtracted[i]), Elements<BFloat16>(context, rounded), shape.count(),
         reorders ? static_cast<int>(shape[1]) : 1, reorders ? static_cast<int>(shape.count(2)) : 1,
         Rule{scalar::UpdateConstants<T>(settings)}, settings.decay.l1, plain});
  }
  const double* const norm = Elements<double>(context, clipping.norm);
  const double limit = clipping.limit;
  for (const Table& table : Table::Of(entries)) {
    ForEach(context, table.chunks() * kThreadsAChunk, [=] DOPPIO_ON_GPU(int64_t thread) {
      const typename Table::Chunk chunk = table[thread / kThreadsAChunk];
      const Entry entry = *chunk.entry;
      Rule rule = entry.rule;
      if (norm != nullptr && *norm > limit) {
        rule.scale *= limit / *norm;
      }
      const ColumnPart part = {0, chunk.first + thread % kThreadsAChunk, chunk.end, kThreadsAChunk};
      part.ForRows<kAtOnce>(
          [&](int64_t i) { return entry.Read(i); },
          [&](int64_t i, const typename Entry::Element& old) { entry.Update(i, rule, old); });
    });
  }
}

// A blob whose pointer was handed out stays on the host, and is updated on a copy.
WeightUpdate UpdateOnGpu(const Context& context, WeightUpdate update) {
  scalar::CheckUpdate(update.settings.rule, update.gradient, update.target);
  UpdateTarget& target = update.target;
  DOPPIO_REQUIRE(!update.rounded.defined() || (update.rounded.shape() == target.weight.shape() &&
                                               update.rounded.Is(Layout::kChannelsLast)),
                 "a weight of {} needs a channels-last copy of that shape.", target.weight.shape());
  target = {context.Here(target.weight), context.Here(target.history),
            context.Here(target.second_history)};
  update.gradient = update.gradient.defined() ? context.Dense(update.gradient) : Tensor();
  return update;
}

std::vector<Tensor> UpdateWeights(const Context& context, const std::vector<WeightUpdate>& updates,
                                  const Clipping& clipping) {
  std::vector<WeightUpdate> here;
  std::vector<Tensor> subtracted;
  for (const WeightUpdate& update : updates) {
    here.push_back(UpdateOnGpu(context, update));
    const Tensor& weight = update.target.weight;
    subtracted.push_back(
        update.settings.return_update ? context.Empty(weight.shape(), weight.type()) : Tensor());
  }
  if (updates.empty()) {
    return subtracted;
  }
  VisitReal(updates[0].target.weight.type(), [&](auto zero) {
    using T = decltype(zero);
    scalar::VisitRule<T>(updates[0].settings, [&](auto rule) {
      UpdateElements<T, decltype(rule)>(context, here,
                                        {context.Here(clipping.norm), clipping.limit}, subtracted);
    });
  });
  for (size_t i = 0; i < updates.size(); ++i) {
    for (const auto part :
         {&UpdateTarget::weight, &UpdateTarget::history, &UpdateTarget::second_history}) {
      if ((updates[i].target.*part).device() != (here[i].target.*part).device()) {
        (updates[i].target.*part).CopyFrom(here[i].target.*part);
      }
    }
  }
  return subtracted;
}

Tensor UpdateWeight(const Context& context, const UpdateSettings& settings, const Tensor& gradient,
                    const UpdateTarget& target) {
  return UpdateWeights(context, {{settings, gradient, target, Tensor()}}, {})[0];
}

template <typename T>
Tensor WithDecay(const Context& context, const WeightDecay& decay, const Tensor& gradient,
                 const Tensor& weight) {
  const T strength = decay.strength;
  const bool l1 = decay.l1;
  return Zip<T>(context, gradient, weight, [=] DOPPIO_ON_GPU(T g, T w) {
    return g + strength * scalar::PenaltyDerivative(l1, w);
  });
}

}  // namespace

DOPPIO_TUNED_KERNEL(kCuda, UpdateWeight);
DOPPIO_TUNED_KERNEL(kCuda, UpdateWeights);
DOPPIO_CUDA_KERNEL(WithDecay);

}  // namespace caffe::kernels::cuda
