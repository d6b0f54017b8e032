// An elementwise chain in one launch.
#include <numeric>

#include "kernels/cuda/blocks/block.hpp"
#include "kernels/cuda/chain_program.hpp"
#include "kernels/cuda/held.hpp"
#include "kernels/rounding.hpp"

namespace caffe::kernels::cuda {
namespace {

// A chain with more of any of these runs step by step.
constexpr int kChainAxes = 6;
constexpr int kChainOperands = 24;
constexpr int kChainSlots = 16;
constexpr int kChainInstructions = 56;

struct ChainAxis {
  int64_t size;
  std::vector<int64_t> strides;  // For each operand.
};

// Innermost first in the memory of the last operand, and merged where all of them allow it.
std::vector<ChainAxis> MergedAxesOf(const std::vector<Tensor>& operands) {
  const Tensor& last = operands.back();
  std::vector<int> order(last.rank());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](int a, int b) { return last.strides()[a] < last.strides()[b]; });
  std::vector<ChainAxis> axes;
  for (const int axis : order) {
    ChainAxis next = {last.size(axis), {}};
    bool continues = !axes.empty();
    for (size_t i = 0; i < operands.size(); ++i) {
      next.strides.push_back(operands[i].strides()[axis]);
      continues = continues && next.strides[i] == axes.back().strides[i] * axes.back().size;
    }
    if (continues) {
      axes.back().size *= next.size;
    } else if (next.size > 1) {
      axes.push_back(next);
    }
  }
  if (axes.empty()) {
    axes.push_back({1, std::vector<int64_t>(operands.size(), 1)});
  }
  return axes;
}

// Whether each operand, along the innermost axis, has whole packs or repeats one element.
bool ChainFillsPacks(const std::vector<Tensor>& operands, const std::vector<ChainAxis>& axes,
                     int width) {
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto is_whole = [&](const ChainAxis& axis) { return axis.strides[i] % width == 0; };
    const bool packed = axes[0].strides[i] == 1 && StartsPack(operands[i], width) &&
                        std::all_of(axes.begin() + 1, axes.end(), is_whole);
    if (!packed && axes[0].strides[i] != 0) {
      return false;
    }
  }
  return axes[0].size % width == 0;
}

// What a thread does for its pack of each result.
template <typename T, int kWidth>
class ChainThread {
 public:
  ChainThread(const Context& context, const std::vector<ChainInstruction>& program,
              const std::vector<Tensor>& operands, const std::vector<ChainAxis>& axes)
      : rank_(axes.size()), length_(program.size()) {
    std::copy(program.begin(), program.end(), program_);
    for (int axis = 0; axis < rank_; ++axis) {
      sizes_[axis] = axes[axis].size;
    }
    for (size_t i = 0; i < operands.size(); ++i) {
      operands_[i].values = {context, operands[i]};
      for (int axis = 0; axis < rank_; ++axis) {
        operands_[i].strides[axis] = axes[axis].strides[i];
      }
    }
  }

  DOPPIO_ON_GPU void operator()(int64_t pack) const {
    int64_t position[kChainAxes];
    int64_t rest = pack * kWidth;
    DOPPIO_UNROLL
    for (int axis = 0; axis < kChainAxes; ++axis) {
      const int64_t outer = axis + 1 < rank_ ? rest / sizes_[axis] : 0;
      position[axis] = rest - outer * sizes_[axis];
      rest = outer;
    }
    V slots[kChainSlots];
    for (int i = 0; i < length_; ++i) {
      const ChainInstruction& step = program_[i];
      if (step.kind < ChainInstruction::kLoad) {
        slots[step.to] = Compute(step, slots[step.a], slots[step.b]);
        continue;
      }
      const Operand& operand = operands_[step.operand];
      int64_t offset = 0;
      DOPPIO_UNROLL
      for (int axis = 0; axis < kChainAxes; ++axis) {
        offset += axis < rank_ ? position[axis] * operand.strides[axis] : 0;
      }
      if (step.kind == ChainInstruction::kStore) {
        operand.values.Store(offset / kWidth, slots[step.a]);
      } else if (operand.strides[0] == 0) {
        slots[step.to] = operand.values.Repeated(offset);
      } else {
        slots[step.to] = operand.values.Load(offset / kWidth);
      }
    }
  }

 private:
  using V = Pack<T, kWidth>;
  struct Operand {
    Held<T, kWidth> values;
    int64_t strides[kChainAxes];
  };

  DOPPIO_ON_GPU static V Compute(const ChainInstruction& step, V a, V b) {
    if (step.kind == ChainStep::kMap || step.kind == ChainStep::kMapGradient) {
      ChainFunctors<T>::Apply(step, a, b);
      return a;
    }
    for (int lane = 0; lane < kWidth; ++lane) {
      if (step.kind == ChainStep::kAdd) {
        a[lane] += b[lane];
      } else if (step.kind == ChainStep::kSubtract) {
        a[lane] -= b[lane];
      } else if (step.kind == ChainStep::kDivide) {
        a[lane] /= b[lane];
      } else {
        a[lane] *= step.kind == ChainStep::kScale ? static_cast<T>(step.constants[0]) : b[lane];
      }
    }
    return a;
  }

  int rank_;
  int length_;
  int64_t sizes_[kChainAxes] = {};
  Operand operands_[kChainOperands] = {};
  ChainInstruction program_[kChainInstructions] = {};
};

// A chain of one function needs no interpreter. The tensors are narrow, and whole packs alike.
template <typename Functor>
void MapNarrowPacks(const Context& context, Functor f, bool gradient, const Tensor& x,
                    const Tensor& dy, const Tensor& y) {
  using Packs = Held<float, kNarrowWidth>;
  const Packs from(context, x);
  const Packs slopes(context, gradient ? dy : Tensor());
  const Packs to(context, y);
  ForEach(context, y.count() / kNarrowWidth, [=] DOPPIO_ON_GPU(int64_t i) {
    Packs::V values = from.Load(i);
    if (slopes.defined()) {
      const Packs::V factors = slopes.Load(i);
      for (int lane = 0; lane < kNarrowWidth; ++lane) {
        values[lane] = factors[lane] * f.Derivative(values[lane]);
      }
    } else {
      for (int lane = 0; lane < kNarrowWidth; ++lane) {
        values[lane] = f.Value(values[lane]);
      }
    }
    to.Store(i, values);
  });
}

// False, with nothing done, unless the chain is such a one.
bool MapNarrow(const Context& context, const Chain& chain, const std::vector<Tensor>& operands) {
  const Chain::Link& link = chain.links[0];
  const bool gradient = link.step.kind == ChainStep::kMapGradient;
  const Tensor& y = operands.back();
  const auto fits = [&](const Tensor& x) {
    return IsHeldNarrow(x) && x.Is(y.layout()) && StartsPack(x, kNarrowWidth);
  };
  if (chain.links.size() > 1 || chain.results.size() > 1 ||
      (link.step.kind != ChainStep::kMap && !gradient) || y.count() % kNarrowWidth != 0 ||
      !std::all_of(operands.begin(), operands.end(), fits)) {
    return false;
  }
  scalar::VisitFunctor<float>(link.step.f, [&](auto f) {
    MapNarrowPacks(context, f, gradient, operands[link.a], operands[link.b], y);
  });
  return true;
}

std::vector<Tensor> AllStoredAs(const Context& context, std::vector<Tensor> tensors,
                                ElementType type) {
  for (Tensor& x : tensors) {
    x = kernels::StoredAs(context, x, type);
  }
  return tensors;
}

template <typename T>
std::vector<Tensor> RunChain(const Context& context, const Chain& chain,
                             const std::vector<Tensor>& inputs) {
  Shape shape;
  for (const Tensor& x : inputs) {
    shape = BroadcastShapes(shape, x.shape());
  }
  Layout layout = Layout::kPlain;
  ElementType type = ElementTypeOf<T>();
  std::vector<Tensor> operands;
  for (const Tensor& x : inputs) {
    layout = x.shape() == shape ? std::max(layout, x.layout()) : layout;
    type = IsHeldNarrow(x) ? x.type() : type;
    operands.push_back(x.Broadcast(shape));
  }
  for (size_t i = 0; i < chain.results.size(); ++i) {
    operands.push_back(context.Empty(shape, type, layout));
  }
  if (MapNarrow(context, chain, operands)) {
    return {operands.back()};
  }
  const ChainProgram<T> program(chain, inputs.size());
  const std::vector<ChainInstruction>& steps = program.instructions();
  const std::vector<ChainAxis> axes = MergedAxesOf(operands);
  if (axes.size() > kChainAxes || operands.size() > kChainOperands ||
      program.slots() > kChainSlots || steps.size() > kChainInstructions) {
    operands.clear();
    const std::vector<Tensor> wide = AllStoredAs(context, inputs, ElementTypeOf<T>());
    return AllStoredAs(context, kernels::RunChain.Reference(context, chain, wide), type);
  }
  if (ChainFillsPacks(operands, axes, kWidest<T>)) {
    ForEach(context, shape.count() / kWidest<T>,
            ChainThread<T, kWidest<T>>(context, steps, operands, axes));
  } else {
    ForEach(context, shape.count(), ChainThread<T, 1>(context, steps, operands, axes));
  }
  return {operands.begin() + inputs.size(), operands.end()};
}

}  // namespace

DOPPIO_CUDA_KERNEL(RunChain);

}  // namespace caffe::kernels::cuda
