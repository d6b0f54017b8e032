#include "framework/registry.hpp"

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/text/forks.hpp"

namespace caffe {
namespace {

// By creator, not by name, so that they never describe a class that took the name over.
template <typename Dtype>
map<typename LayerRegistry<Dtype>::Creator, unsigned>& TraitsByCreator() {
  static map<typename LayerRegistry<Dtype>::Creator, unsigned> traits;
  return traits;
}

string AdviceOnUnknownType(const LayerParameter& layer, const vector<string>& known) {
  if (layer.type() == "Python") {
    const PythonParameter& python = layer.python_param();
    const string which = python.has_module()
                             ? fmt::format(" Its class is {}.{}.{}", python.module(),
                                           python.layer(), ForkNote(python.module()))
                             : "";
    return which +
           " Layers written in Python need `import caffe`, or the `doppio` that pip installs.";
  }
  string advice = ForkNote(layer.type());
  if (advice.empty()) {
    advice = DidYouMean(layer.type(), known, NameSimilarity::kOneTypo);
  }
  return advice.empty() ? " It may belong to a fork of Caffe." : advice;
}

}  // namespace

template <typename Dtype>
void LayerRegistry<Dtype>::AddCreator(const string& type, Creator creator, unsigned traits) {
  TraitsByCreator<Dtype>()[creator] |= traits;
  // A program's registrations may run before the library's or after them.
  if ((traits & kBuiltIn) == 0 || Registry().count(type) == 0) {
    Registry()[type] = creator;
  }
}

template <typename Dtype>
shared_ptr<Layer<Dtype>> LayerRegistry<Dtype>::CreateLayer(const LayerParameter& param) {
  DOPPIO_REQUIRE(!param.type().empty(), "it has no type.");
  const auto entry = Registry().find(param.type());
  DOPPIO_REQUIRE(entry != Registry().end(), "unknown layer type \"{}\".{}", param.type(),
                 AdviceOnUnknownType(param, LayerTypeList()));
  return entry->second(param);
}

template <typename Dtype>
bool LayerRegistry<Dtype>::Has(const string& type, LayerTrait trait) {
  const auto entry = Registry().find(type);
  if (entry == Registry().end()) {
    return false;
  }
  const auto traits = TraitsByCreator<Dtype>().find(entry->second);
  return traits != TraitsByCreator<Dtype>().end() && (traits->second & trait) != 0;
}

template <typename Dtype>
vector<string> LayerRegistry<Dtype>::LayerTypeList() {
  vector<string> types;
  for (const auto& entry : Registry()) {
    types.push_back(entry.first);
  }
  return types;
}

template <typename Dtype>
typename LayerRegistry<Dtype>::CreatorRegistry& LayerRegistry<Dtype>::Registry() {
  static CreatorRegistry registry;
  return registry;
}

DOPPIO_INSTANTIATE(LayerRegistry);

}  // namespace caffe
