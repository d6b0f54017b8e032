#include "exchange/strict/compose/operand.hpp"

#include <algorithm>
#include <climits>
#include <functional>

#include "base/check.hpp"
#include "framework/registry.hpp"

namespace caffe::compose {
namespace {

Blobs<float> PointersTo(std::vector<Blob<float>>* blobs) {
  Blobs<float> pointers;
  for (Blob<float>& blob : *blobs) {
    pointers.push_back(&blob);
  }
  return pointers;
}

void Hold(const Operand& x, Blob<float>* blob) {
  blob->Resize(x.shape);
  blob->set_type(x.type);
  if (x.is_constant()) {
    RequireStorable(x.shape);
    blob->set_data(x.constant.To(x.type));
    blob->set_shape_knowledge(ShapeKnowledge::kData);
  }
}

void Load(std::vector<Tensor>* weights, Layer<float>* layer) {
  for (size_t i = 0; i < weights->size(); ++i) {
    Tensor& weight = (*weights)[i];
    Blob<float>& blob = *layer->blobs().at(i);
    DOPPIO_REQUIRE(weight.count() == blob.dims().count(), "its weights are {}, but must be {}.",
                   weight.shape(), blob.dims());
    RequireStorable(blob.dims());
    weight = weight.To(ElementType::kFloat32).Reshape(blob.dims());
    blob.set_data(weight);
  }
}

}  // namespace

bool AreConstants(const OperandList& operands) {
  return !operands.empty() &&
         std::all_of(operands.begin(), operands.end(), std::mem_fn(&Operand::is_constant));
}

void RequireStorable(const Shape& shape) {
  DOPPIO_REQUIRE(shape.count() <= INT_MAX / 4, "a constant of {} is too large for a caffemodel.",
                 shape);
}

OperandList TopsOf(LayerParameter param, const OperandList& bottoms, int top_count,
                   std::vector<Tensor>* weights) {
  std::vector<Blob<float>> inputs(bottoms.size());
  std::vector<Blob<float>> outputs(top_count);
  for (size_t i = 0; i < bottoms.size(); ++i) {
    Hold(bottoms[i], &inputs[i]);
  }
  param.set_phase(TEST);
  const shared_ptr<Layer<float>> layer = LayerRegistry<float>::CreateLayer(param);
  layer->SetUp(PointersTo(&inputs), PointersTo(&outputs));
  if (weights != nullptr) {
    Load(weights, layer.get());
  }
  const bool runs = AreConstants(bottoms) || (bottoms.empty() && param.has_operator_param());
  if (runs) {
    for (const Blob<float>& output : outputs) {
      RequireStorable(output.dims());
    }
    layer->Forward(PointersTo(&inputs), PointersTo(&outputs));
  }
  OperandList tops(top_count);
  for (int i = 0; i < top_count; ++i) {
    const Blob<float>& output = outputs[i];
    DOPPIO_REQUIRE(runs || output.shape_knowledge() != ShapeKnowledge::kNothing,
                   "the shape of its result depends on the values of the net's inputs.");
    tops[i].shape = output.dims();
    tops[i].type = output.type();
    if (runs || output.shape_knowledge() == ShapeKnowledge::kData) {
      tops[i].constant = output.tensor();
    }
  }
  return tops;
}

}  // namespace caffe::compose
