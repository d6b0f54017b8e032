#include "solvers/zero_weights.hpp"

#include <algorithm>

#include <glog/logging.h>

#include "framework/graph/describe.hpp"
#include "kernels/update.hpp"

namespace caffe {
namespace {

// A plain "constant" is taken as meant.
bool IsConstantByMistake(const FillerParameter& filler) {
  return !filler.has_type() || (filler.type() == "constant" && filler.has_std()) ||
         (filler.type() == "gaussian" && filler.std() == 0);
}

// Whether one of the layer's blocks of options takes a weight_filler, and has none that varies.
bool LacksWeightFiller(const LayerParameter& layer) {
  vector<const google::protobuf::FieldDescriptor*> fields;
  LayerParameter::GetReflection()->ListFields(layer, &fields);
  return std::any_of(fields.begin(), fields.end(), [&](const auto* field) {
    if (field->is_repeated() || field->message_type() == nullptr) {
      return false;
    }
    const auto& options = LayerParameter::GetReflection()->GetMessage(layer, field);
    const auto* filler = field->message_type()->FindFieldByName("weight_filler");
    return filler != nullptr && IsConstantByMistake(static_cast<const FillerParameter&>(
                                    options.GetReflection()->GetMessage(options, filler)));
  });
}

}  // namespace

template <typename Dtype>
void WarnOfZeroWeights(const Net<Dtype>& net) {
  for (const auto& layer : net.layers()) {
    const bool zero = !layer->blobs().empty() && LacksWeightFiller(layer->layer_param()) &&
                      layer->param_propagate_down(0) &&
                      kernels::SumOfSquares(net.context(), layer->blobs()[0]->data_tensor()) == 0;
    LOG_IF(WARNING, zero)
        << Describe(layer->layer_param())
        << ": it has no weight_filler, or one with no type or no spread, and no loaded weights, so "
           "it starts from all zeros and may never learn. Add weight_filler { type: \"xavier\" }.";
  }
}

template void WarnOfZeroWeights(const Net<float>&);
template void WarnOfZeroWeights(const Net<double>&);

}  // namespace caffe
