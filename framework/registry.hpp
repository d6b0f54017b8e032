// Layer types by name.
#pragma once

#include <initializer_list>

#include "framework/layer.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/layer_traits.hpp"
#include "framework/option_blocks.hpp"

namespace caffe {

// Entries are added while a program or a plugin loads, and only read afterwards.
template <typename Dtype>
class LayerRegistry {
 public:
  using Creator = shared_ptr<Layer<Dtype>> (*)(const LayerParameter&);
  using CreatorRegistry = map<string, Creator>;

  LayerRegistry() = delete;

  // A user's layer replaces a built-in one of the same name.
  static void AddCreator(const string& type, Creator creator, unsigned traits = 0);
  // Throws on an unknown type, and suggests the most similar name.
  static shared_ptr<Layer<Dtype>> CreateLayer(const LayerParameter& param);
  static bool Has(const string& type, LayerTrait trait);
  // In alphabetical order.
  static vector<string> LayerTypeList();
  static CreatorRegistry& Registry();
};

// Registers `LayerClass` for float and double, and declares the kinds of its type.
template <template <typename> class LayerClass>
class LayerRegistration {
 public:
  template <typename... Kinds>
  LayerRegistration(const char* type, unsigned traits, Kinds... kinds) {
    LayerRegistry<float>::AddCreator(type, &Create<float>, traits);
    LayerRegistry<double>::AddCreator(type, &Create<double>, traits);
    for (const LayerKind kind : std::initializer_list<LayerKind>{kinds...}) {
      DeclareKind(type, kind);
    }
  }

 private:
  template <typename Dtype>
  static shared_ptr<Layer<Dtype>> Create(const LayerParameter& param) {
    return shared_ptr<Layer<Dtype>>(static_cast<Layer<Dtype>*>(new LayerClass<Dtype>(param)));
  }
};

}  // namespace caffe

// In namespace caffe, after a class template's definitions: compiles it for float and double.
#define DOPPIO_INSTANTIATE(Class) \
  template class Class<float>;    \
  template class Class<double>

// The same for the built-in class `type`Layer, which it also registers. After the type come its
// traits, or 0, and then any kinds.
#define DOPPIO_LAYER(type, ...)                                                              \
  const LayerRegistration<type##Layer> k##type##Registration(#type, kBuiltIn | __VA_ARGS__); \
  DOPPIO_INSTANTIATE(type##Layer)
