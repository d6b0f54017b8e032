#pragma once

#include "framework/layer.hpp"
#include "python/native/bindings.hpp"

namespace caffe::python {

// The instance of the user's class behind a Python layer. None for any other layer.
py::object PythonObjectOf(const Layer<float>& layer);

}  // namespace caffe::python
