#include "layers/shape/split_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void SplitLayer<Dtype>::Lower(Lowering& g) {
  for (int top = 0; top < g.top_count(); ++top) {
    g.set_top(top, g.exact_bottom(0));
  }
}

DOPPIO_LAYER(Split, kView | kKeepsType, LayerKind::kFanOut, LayerKind::kPerItem);

}  // namespace caffe
