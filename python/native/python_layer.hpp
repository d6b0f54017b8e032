#pragma once

#include "framework/layer.hpp"
#include "python/native/bindings.hpp"

namespace caffe::python {

// Hands over, once, the `caffe._layer.Driver` of a Python layer; None for any other layer. The
// caller keeps it alive while the layer can run, where Python's collector can see a cycle through
// it.
py::object TakeDriverOf(Layer<float>& layer);

}  // namespace caffe::python
