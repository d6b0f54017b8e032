// `caffe._native`: the process's settings and the command, and the other parts.
#include <algorithm>
#include <cstdlib>
#include <exception>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/error.hpp"
#include "base/threads.hpp"
#include "framework/caffe.hpp"
#include "framework/registry.hpp"
#include "io/atomic_file.hpp"
#include "models/pretrained.hpp"
#include "python/native/bindings.hpp"
#include "tools/program.hpp"
#include "tools/terminal/progress_bar.hpp"

namespace caffe::python {
namespace {

void WriteFile(const string& path, const string& bytes) { WriteFileAtomically(path, bytes); }

// Returns the exit status. What a Python layer raises is left for Python to show.
int RunCommand(const vector<string>& words, const string& script, const string& python) {
  try {
    ProgramFile() = script;
    gflags::SetCommandLineOptionWithMode("python", python.c_str(), gflags::SET_FLAGS_DEFAULT);
    RunProgram(words);
    return EXIT_SUCCESS;
  } catch (const py::error_already_set&) {
    throw;
  } catch (const std::exception& error) {
    return ReportFailure(error);
  }
}

// What the download raises becomes an Error, so that the command prints one message.
string Download(const string& name) {
  const GilHeld gil;
  try {
    return Call(py::module_::import("caffe._hub").attr("download"), name, HubFilePatterns())
        .cast<string>();
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_Exception)) {
      throw;
    }
    throw Error(py::str(error.value()).cast<string>());
  }
}

void BindProgressBar(py::module_& module) {
  py::class_<ProgressBar>(module, "ProgressBar")
      .def(py::init<string, int64_t>())
      .def("update", &ProgressBar::Update)
      .def("clear", &ProgressBar::Clear);
}

void SetLogLevel(int level, bool to_stderr) {
  FLAGS_minloglevel = std::clamp(level, google::GLOG_INFO, google::GLOG_FATAL);
  FLAGS_alsologtostderr = to_stderr;
}

void BindSettings(py::module_& module) {
  module.def("set_gpu_mode", [](bool gpu) { Caffe::set_mode(gpu ? Caffe::GPU : Caffe::CPU); })
      .def("set_device", &Caffe::SetDevice)
      .def("solver_count", &Caffe::solver_count)
      .def("solver_rank", &Caffe::solver_rank)
      .def("set_solver_count", &Caffe::set_solver_count)
      .def("set_solver_rank", &Caffe::set_solver_rank)
      .def("set_multiprocess", &Caffe::set_multiprocess)
      .def("set_random_seed", &Caffe::set_random_seed)
      .def("thread_count", &ThreadCount)
      .def("set_thread_count", &SetThreadCount)
      .def("set_log_level", &SetLogLevel)
      .def("log", [](const string& message) { LOG(INFO) << message; });
}

}  // namespace
}  // namespace caffe::python

PYBIND11_MODULE(_native, module) {
  namespace python = caffe::python;
  caffe::StartLogging("caffe");
  const auto& error =
      pybind11::register_local_exception<caffe::Error>(module, "Error", PyExc_RuntimeError);
  error.attr("__module__") = "caffe";
  error.attr("__doc__") =
      "A failure in Doppio. Its message names the file, the layer and the values.";
  python::BindSettings(module);
  python::BindBlob(module);
  python::BindNet(module);
  python::BindWeights(module);
  python::BindSolver(module);
  python::BindModel(module);
  python::BindPythonLayer(module);
  python::BindSchema(module);
  python::BindProgressBar(module);
  caffe::SetHubDownloader(python::Download);
  module.def("layer_type_list", &caffe::LayerRegistry<float>::LayerTypeList)
      .def("write_file", &python::WriteFile)
      // With no ForkDelay: the command waits for its ranks, whose Python layers may fork.
      .def("run_command", &python::RunCommand, pybind11::call_guard<python::GilReleased>());
}
