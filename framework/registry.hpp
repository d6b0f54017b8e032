// Layer types by name.
#pragma once

#include "framework/layer.hpp"

namespace caffe {

// What a registry entry says of its type. Combine them with |.
enum LayerTrait : unsigned {
  // It is Doppio's own, so if it has a Lower, that describes all that it does.
  kBuiltIn = 1U << 0,
  // It is documented and tested as running in place. A net lets any layer do so that keeps the
  // shape.
  kInPlace = 1U << 1,
  // Its tops show its bottom's memory, and take none of their own.
  kView = 1U << 2,
  // No gradient flows through it.
  kNoGradient = 1U << 3,
  // Its main kernels have tuned versions, rather than running on the reference back end.
  kTuned = 1U << 4,
  // It only moves elements, so integers and halves pass through it unchanged.
  kKeepsType = 1U << 5,
  // It has no kernels for a GPU. In a net on one, it runs on the CPU, on copies.
  kOnHost = 1U << 6,
  // The size of a top depends on the data. A net runs it as a program of its own.
  kDataDependentShape = 1U << 7,
};

// Entries are added while a program or a plugin loads, and only read afterwards.
template <typename Dtype>
class LayerRegistry {
 public:
  using Creator = shared_ptr<Layer<Dtype>> (*)(const LayerParameter&);
  using CreatorRegistry = map<string, Creator>;

  LayerRegistry() = delete;

  // A program's own layer replaces a built-in one of the same name.
  static void AddCreator(const string& type, Creator creator, unsigned traits = 0);
  // Throws on an unknown type, and names the nearest.
  static shared_ptr<Layer<Dtype>> CreateLayer(const LayerParameter& param);
  static bool Has(const string& type, LayerTrait trait);
  // In alphabetical order.
  static vector<string> LayerTypeList();
  static CreatorRegistry& Registry();
};

// Registers `LayerClass` for float and double.
template <template <typename> class LayerClass>
class LayerRegistration {
 public:
  LayerRegistration(const char* type, unsigned traits) {
    LayerRegistry<float>::AddCreator(type, &Create<float>, traits);
    LayerRegistry<double>::AddCreator(type, &Create<double>, traits);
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

// The same for the built-in class `type`Layer, which it also registers.
#define DOPPIO_LAYER(type, traits)                                                        \
  const LayerRegistration<type##Layer> k##type##Registration(#type, kBuiltIn | (traits)); \
  DOPPIO_INSTANTIATE(type##Layer)
