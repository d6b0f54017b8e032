// An elementwise chain as instructions that each thread interprets.
#pragma once

#include <cstring>
#include <type_traits>

#include "kernels/chain.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/scalar_functors.hpp"

namespace caffe::kernels::cuda {

struct ChainInstruction {
  // After the kinds of ChainStep. `operand` counts through the inputs, and then the results.
  enum Kind { kLoad = ChainStep::kMapGradient + 1, kStore };

  uint8_t kind;
  uint8_t operand;
  uint8_t functor;  // Its place in ChainFunctors.
  uint8_t a;        // These three are slots.
  uint8_t b;
  uint8_t to;
  double constants[4];  // The bytes of the functor; or first, the factor of kScale.
};

// Carries a functor from the host, which chooses it, to the threads.
template <typename... Functors>
struct FunctorList {
  template <typename Functor>
  static void Encode(const Functor& f, ChainInstruction* instruction) {
    static_assert((std::is_same_v<Functor, Functors> || ...));
    static_assert(sizeof(f) <= sizeof(instruction->constants));
    const bool matches[] = {std::is_same_v<Functor, Functors>...};
    instruction->functor = std::find(std::begin(matches), std::end(matches), true) - matches;
    if constexpr (!std::is_empty_v<Functor>) {
      std::memcpy(instruction->constants, &f, sizeof(f));
    }
  }

  // Runs a kMap or a kMapGradient, and leaves the result in `a`.
  template <typename T, int kWidth>
  DOPPIO_PORTABLE static void Apply(const ChainInstruction& instruction, Pack<T, kWidth>& a,
                                    const Pack<T, kWidth>& b) {
    int index = 0;
    ((index++ == instruction.functor ? ApplyOne<Functors>(instruction, a, b) : void()), ...);
  }

  template <typename Functor, typename T, int kWidth>
  DOPPIO_PORTABLE static void ApplyOne(const ChainInstruction& instruction, Pack<T, kWidth>& a,
                                       const Pack<T, kWidth>& b) {
    Functor f = {};
    if constexpr (!std::is_empty_v<Functor>) {
      memcpy(&f, instruction.constants, sizeof(f));
    }
    const bool gradient = instruction.kind == ChainStep::kMapGradient;
    for (int lane = 0; lane < kWidth; ++lane) {
      a[lane] = gradient ? b[lane] * f.Derivative(a[lane]) : f.Value(a[lane]);
    }
  }
};

template <typename T>
using ChainFunctors =
    FunctorList<scalar::RectifierFunctor<T>, scalar::IdentityFunctor<T>, scalar::AbsFunctor<T>,
                scalar::ClipFunctor<T>, scalar::EluFunctor<T>, scalar::ExpFunctor<T>,
                scalar::LogFunctor<T>, scalar::PowerFunctor<T>, scalar::ReluFunctor<T, true>,
                scalar::ReluFunctor<T, false>, scalar::SigmoidFunctor<T>,
                scalar::SoftplusFunctor<T>, scalar::StepFunctor<T>, scalar::SwishFunctor<T>,
                scalar::TanhFunctor<T>, scalar::GeluFunctor<T>, scalar::GeluTanhFunctor<T>,
                scalar::HardSwishFunctor<T>, scalar::MishFunctor<T>,
                scalar::FakeQuantizeFunctor<T>>;

// Loads each input before its first reader, stores each result at once, and gives a value's slot to
// the next after its last reader. So a thread touches few slots, which stay in the nearest cache.
template <typename T>
class ChainProgram {
 public:
  ChainProgram(const Chain& chain, int inputs)
      : slot_of_(inputs + chain.links.size(), -1), readers_(slot_of_.size()) {
    for (const Chain::Link& link : chain.links) {
      ++readers_[link.a];
      ++readers_[link.b];
    }
    for (size_t i = 0; i < chain.links.size(); ++i) {
      const int value = inputs + static_cast<int>(i);
      AddStep(chain.links[i], value);
      for (size_t k = 0; k < chain.results.size(); ++k) {
        if (chain.results[k] == value) {
          AddMove(ChainInstruction::kStore, inputs + static_cast<int>(k), value);
        }
      }
      FreeIfUnread(value);
    }
  }

  const std::vector<ChainInstruction>& instructions() const { return instructions_; }
  int slots() const { return static_cast<int>(taken_.size()); }

 private:
  void AddStep(const Chain::Link& link, int value) {
    for (const int read : {link.a, link.b}) {
      if (slot_of_[read] < 0) {
        TakeSlot(read);
        AddMove(ChainInstruction::kLoad, read, read);
      }
      --readers_[read];
    }
    ChainInstruction step = {};
    step.kind = link.step.kind;
    step.a = slot_of_[link.a];
    step.b = slot_of_[link.b];
    FreeIfUnread(link.a);
    FreeIfUnread(link.b);
    step.to = TakeSlot(value);
    if (link.step.kind == ChainStep::kScale) {
      step.constants[0] = link.step.factor;
    } else {
      scalar::VisitFunctor<T>(link.step.f, [&](auto f) { ChainFunctors<T>::Encode(f, &step); });
    }
    instructions_.push_back(step);
  }

  void AddMove(ChainInstruction::Kind kind, int operand, int value) {
    ChainInstruction move = {};
    move.kind = kind;
    move.operand = operand;
    move.a = move.to = slot_of_[value];
    instructions_.push_back(move);
  }

  int TakeSlot(int value) {
    const int slot = std::find(taken_.begin(), taken_.end(), false) - taken_.begin();
    taken_.resize(std::max(slots(), slot + 1));
    taken_[slot] = true;
    return slot_of_[value] = slot;
  }

  void FreeIfUnread(int value) { taken_[slot_of_[value]] = readers_[value] > 0; }

  std::vector<int> slot_of_;  // By register, as is the next.
  std::vector<int> readers_;  // Those still to come.
  std::vector<bool> taken_;
  std::vector<ChainInstruction> instructions_;
};

}  // namespace caffe::kernels::cuda
