// A layer's tests are rows in a table. See any *_cases.cpp.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "base/shape.hpp"

namespace caffe {

// A random bottom: real numbers in [low, high), or whole ones. Or else the `given` values.
struct Bottom {
  Shape shape;
  double low = -1;
  double high = 1;
  bool whole = false;
  std::vector<float> given = {};
};

inline Bottom Real(const Shape& shape, double low = -1, double high = 1) {
  return {shape, low, high, false};
}
// Labels, indices or flags below `bound`. They get no gradient.
inline Bottom Whole(const Shape& shape, int bound) { return {shape, 0, 1.0 * bound, true}; }
// For a bottom with a structure, such as boxes.
inline Bottom Given(const Shape& shape, const std::vector<float>& values) {
  return {shape, 0, 0, false, values};
}

// Each row is checked, in the TRAIN phase and with random weights: against finite differences; the
// same in place, if its type may run so; and tuned against the reference, from either layout;
// and the same when the memory of every blob has been handed out.
struct LayerCase {
  std::string type;
  std::string options;  // The rest of its definition, in prototxt.
  std::vector<Bottom> bottoms;
  int tops = 1;
};

// A definition that has to be refused when the net is built, by a message with `cause` in it.
struct RefusedCase {
  std::string type;
  std::string options;
  std::vector<Shape> bottoms;
  std::string cause;
  int tops = 1;
};

// These register the tests of their rows, and return true.
bool AddLayerCases(std::initializer_list<LayerCase> cases);
bool AddRefusedCases(std::initializer_list<RefusedCase> cases);

}  // namespace caffe
