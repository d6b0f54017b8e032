// The parts of the extension module. It is private and thin: the classes that users see are
// written in Python around it, and they see to it that one thread at a time uses a net.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "python/native/gil.hpp"

namespace caffe::python {

// For a function that computes, and touches no Python object.
using WithoutGil = py::call_guard<GilReleased, ForkDelay>;

void BindBlob(py::module_& module);
void BindNet(py::module_& module);
void BindWeights(py::module_& module);
void BindSolver(py::module_& module);
void BindModel(py::module_& module);
void BindPythonLayer(py::module_& module);
void BindSchema(py::module_& module);

}  // namespace caffe::python
