// Caffe's ways to register a layer. A registered layer replaces a built-in type of the same name.
#pragma once

#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
class LayerRegisterer {
 public:
  LayerRegisterer(const string& type, typename LayerRegistry<Dtype>::Creator creator) {
    LayerRegistry<Dtype>::AddCreator(type, creator);
  }
};

}  // namespace caffe

// `creator` is a function template, from a LayerParameter to a shared_ptr<Layer<Dtype>>.
#define REGISTER_LAYER_CREATOR(type, creator)                                             \
  static const ::caffe::LayerRegisterer<float> float_layer_##type(#type, creator<float>); \
  static const ::caffe::LayerRegisterer<double> double_layer_##type(#type, creator<double>)

// For the class template `type`Layer.
#define REGISTER_LAYER_CLASS(type)                                                    \
  template <typename Dtype>                                                           \
  static ::boost::shared_ptr<::caffe::Layer<Dtype>> Creator_##type##Layer(            \
      const ::caffe::LayerParameter& param) {                                         \
    return ::boost::shared_ptr<::caffe::Layer<Dtype>>(new type##Layer<Dtype>(param)); \
  }                                                                                   \
  REGISTER_LAYER_CREATOR(type, Creator_##type##Layer)
