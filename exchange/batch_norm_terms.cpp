#include "exchange/batch_norm_terms.hpp"

#include <algorithm>

#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"
#include "layers/normalization/base_batch_norm_layer.hpp"

namespace caffe {

BatchNormTerms BatchNormTermsOf(Layer<float>& layer) {
  const LayerParameter& param = layer.layer_param();
  const auto& blobs = layer.blobs();
  const Shape each = {blobs[0]->dims().count()};
  const auto stored = [&](int index) {
    return blobs[index]->data_tensor().To(ElementType::kFloat32).Reshape(each);
  };
  BatchNormTerms terms;
  terms.uses_batch_statistics =
      dynamic_cast<const BaseBatchNormLayer<float>&>(layer).uses_batch_statistics();
  terms.learns = blobs.size() != 3;
  terms.mean = terms.bias = Tensor::Full(each, ElementType::kFloat32, 0);
  terms.variance = terms.factor = Tensor::Full(each, ElementType::kFloat32, 1);
  if (terms.learns) {
    const int first = param.type() == "BN" ? 0 : 3;
    terms.factor = stored(first);
    terms.bias = stored(first + 1);
  }
  switch (blobs.size()) {
    case 2:  // SegNet's BN, which stores no statistics.
      terms.eps = terms.uses_batch_statistics ? 1e-9F : 0;
      break;
    case 3: {  // Caffe's, which stores sums and their weight.
      const Context& context = Caffe::context(ElementType::kFloat32);
      const double total = blobs[2]->data_tensor().Item();
      terms.mean = kernels::Scaled(context, stored(0), total == 0 ? 1 : 1 / total);
      terms.variance = kernels::Scaled(context, stored(1), total == 0 ? 1 : 1 / total);
      terms.eps = param.batch_norm_param().eps();
      if (!param.batch_norm_param().add_eps_before_sqrt()) {
        using kernels::Elementwise;
        const Tensor deviation =
            kernels::Map(context, Elementwise(Elementwise::kPower, 1, 0, 0.5), terms.variance);
        terms.variance =
            kernels::Map(context, Elementwise(Elementwise::kPower, 1, terms.eps, 2), deviation);
        terms.eps = 0;
      }
      break;
    }
    case 4:  // PSPNet's BN.
      terms.mean = stored(2);
      terms.variance = stored(3);
      terms.eps = param.bn_param().eps();
      break;
    default:  // NVCaffe's.
      terms.mean = stored(0);
      terms.variance = stored(1);
      terms.eps = std::max(param.batch_norm_param().eps(), 1e-5F);
  }
  return terms;
}

}  // namespace caffe
