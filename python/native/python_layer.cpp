#include "python/native/python_layer.hpp"

#include <memory>
#include <tuple>
#include <utility>

#include <boost/core/null_deleter.hpp>
#include <boost/make_shared.hpp>

#include "framework/definition/stand_ins.hpp"
#include "framework/finite_differences.hpp"
#include "framework/registry.hpp"
#include "python/native/blob_handle.hpp"

namespace caffe::python {
namespace {

// Passes each call on to a `caffe._layer.Driver`, which holds the user's object. A Python exception
// goes up through the net as it is.
template <typename Dtype>
class PythonLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;
  PythonLayer(const LayerParameter& param, py::object driver)
      : Layer<Dtype>(param), driver_(driver), owned_driver_(std::move(driver)) {}

  // The user's object may have kept blobs of the net, which is going. They turn into empty ones.
  ~PythonLayer() override {
    const GilHeld gil;
    for (const auto& [blob, loan] : loans_) {
      loan.handle->blob = boost::make_shared<Blob<Dtype>>();
    }
    loans_.clear();
    owned_driver_ = py::object();
  }

  const char* type() const override { return "Python"; }
  py::object TakeDriver() { return std::move(owned_driver_); }

  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    const GilHeld gil;
    if (!driver_) {
      const py::bytes definition(this->layer_param_.SerializeAsString());
      owned_driver_ = Call(py::module_::import("caffe._layer").attr("load"), definition);
      driver_ = owned_driver_;
    }
    TakeWeights(Call(driver_.attr("setup"), Lend(bottom), Lend(top), HandlesOf(this->blobs_),
                     std::is_same_v<Dtype, double>));
  }

  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    const GilHeld gil;
    TakeWeights(Call(driver_.attr("reshape"), Lend(bottom), Lend(top)));
  }

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    const GilHeld gil;
    Call(driver_.attr("forward"), Lend(bottom), Lend(top));
  }

  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {
    const GilHeld gil;
    Call(driver_.attr("backward"), Lend(top), propagate_down, Lend(bottom));
  }

 private:
  struct Loan {
    py::object object;
    BlobHandle* handle = nullptr;  // Inside the object.
  };

  py::list Lend(const Blobs<Dtype>& blobs) {
    py::list objects;
    for (Blob<Dtype>* blob : blobs) {
      if (loans_.count(blob) == 0) {
        py::object object =
            py::cast(BlobHandle{shared_ptr<Blob<Dtype>>(blob, boost::null_deleter())});
        loans_[blob] = {object, object.cast<BlobHandle*>()};
      }
      objects.append(loans_[blob].object);
    }
    return objects;
  }

  // Takes the weights that the layer has added. Those that it had stay, as a net points to them.
  void TakeWeights(const py::object& weights) {
    const auto handles = weights.cast<vector<BlobHandle>>();
    for (size_t i = this->blobs_.size(); i < handles.size(); ++i) {
      this->blobs_.push_back(handles[i].As<Dtype>());
      this->set_param_propagate_down(i, true);
    }
  }

  py::handle driver_;
  py::object owned_driver_;  // The same, until it is taken.
  map<Blob<Dtype>*, Loan> loans_;
};

bool CanImport(const string& module) {
  const GilHeld gil;
  return Call(py::module_::import("caffe._layer").attr("can_import"), module).cast<bool>();
}

// Returns the elements compared, those at kinks, and the failures.
std::tuple<int64_t, int64_t, vector<string>> CheckLayer(const py::object& driver,
                                                        const vector<BlobHandle>& inputs, int tops,
                                                        const vector<bool>& propagate_down,
                                                        double tolerance) {
  vector<Blob<double>> outputs(tops);
  Blobs<double> bottom;
  Blobs<double> top;
  for (const BlobHandle& input : inputs) {
    bottom.push_back(input.As<double>().get());
  }
  for (Blob<double>& output : outputs) {
    top.push_back(&output);
  }
  PythonLayer<double> layer(LayerParameter(), driver);
  layer.SetUp(bottom, top);
  GradientCheck options;
  options.propagate_down = propagate_down;
  options.tolerance = tolerance;
  const GradientReport report = CheckGradients(&layer, bottom, top, options);
  return {report.compared, report.at_kinks, report.failures};
}

}  // namespace

py::object TakeDriverOf(Layer<float>& layer) {
  auto* const python = dynamic_cast<PythonLayer<float>*>(&layer);
  return python != nullptr ? python->TakeDriver() : py::none();
}

void BindPythonLayer(py::module_& module) {
  static const LayerRegistration<PythonLayer> registration("Python", 0);
  PythonModuleFinder() = CanImport;
  module.def("check_layer", &CheckLayer);
}

}  // namespace caffe::python
