// What the registry, the layers' headers and the schema say of each type of layer.
#pragma once

#include <string>
#include <vector>

#include "docs/generator/schema.hpp"

namespace caffe::docs {

struct LayerType {
  std::string name;
  // The folder under layers/ that declares its class.
  std::string family;
  // The comment above its class; failing that, the one above its options.
  std::string description;
  // The fields of LayerParameter whose comment is "Options of ... layers." and names it.
  std::vector<const FieldDescriptor*> options;
  // Such as "1", "1 to 2" or "2 or more".
  std::string bottoms;
  std::string tops;
  bool in_place = false;
  bool gradient = false;
};

// A family is a folder of layers/, such as "loss" or "forks/ssd".
bool IsFork(const std::string& family);

// Every registered type, by family and then by name. The forks come last.
std::vector<LayerType> LayerTypes();

// The types of layer that a field of LayerParameter is for. None, if it is not for certain types.
std::vector<std::string> OwnersOf(const FieldDescriptor& field);

}  // namespace caffe::docs
