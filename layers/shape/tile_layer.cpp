#include "layers/shape/tile_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/indexing/tile.hpp"

namespace caffe {

template <typename Dtype>
void TileLayer<Dtype>::Lower(Lowering& g) {
  const TileParameter& param = this->layer_param_.tile_param();
  DOPPIO_REQUIRE(param.tiles() >= 1, "tiles is {}, but must be at least 1.", param.tiles());
  g.set_top(0, graph::Tile(g.exact_bottom(0), param.axis(), param.tiles()));
}

DOPPIO_LAYER(Tile, kKeepsType);
DOPPIO_KIND_IF(Tile, kPerItem, layer.tile_param().axis() > 0);

}  // namespace caffe
