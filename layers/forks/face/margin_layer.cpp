#include "layers/forks/face/margin_layer.hpp"

#include <utility>

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "framework/state_part.hpp"

namespace caffe {

template <typename Dtype>
void MarginLayer<Dtype>::SaveState(StatePart* state) const {
  state->add_integer(passes_);
}

template <typename Dtype>
void MarginLayer<Dtype>::RestoreState(const StatePart& state) {
  passes_ = CountOf(state, 0);
}

template <typename Dtype>
graph::Value MarginLayer<Dtype>::Annealed(Lowering& g,
                                          std::function<double(int64_t passes)> schedule) {
  const graph::Value number =
      g.ReadState({Shape{1}, g.real_type()}, [this, schedule = std::move(schedule)] {
        return this->context().Full({1}, ElementTypeOf<Dtype>(), schedule(passes_++));
      });
  if (g.top_count() > 1) {
    g.set_top(1, number);
  }
  return number;
}

DOPPIO_INSTANTIATE(MarginLayer);

}  // namespace caffe
