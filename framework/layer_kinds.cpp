#include "framework/layer_kinds.hpp"

#include <map>
#include <utility>

namespace caffe {
namespace {

std::map<std::pair<std::string, LayerKind>, KindCondition>& DeclaredKinds() {
  static std::map<std::pair<std::string, LayerKind>, KindCondition> kinds;
  return kinds;
}

}  // namespace

bool IsKind(const LayerParameter& layer, LayerKind kind) {
  const auto entry = DeclaredKinds().find({layer.type(), kind});
  const bool depends_on_options = entry != DeclaredKinds().end() && entry->second != nullptr;
  return depends_on_options ? entry->second(layer) : IsKind(layer.type(), kind);
}

bool IsKind(const std::string& type, LayerKind kind) {
  const auto entry = DeclaredKinds().find({type, kind});
  if (entry != DeclaredKinds().end()) {
    return entry->second == nullptr;
  }
  // A layer that was written for Caffe declares nothing.
  return kind == LayerKind::kLoss && type.find("Loss") != std::string::npos;
}

bool DeclareKind(const std::string& type, LayerKind kind, KindCondition condition) {
  DeclaredKinds()[{type, kind}] = condition;
  return true;
}

}  // namespace caffe
