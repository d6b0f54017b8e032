#include "python/native/net_handle.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>

#include <boost/make_shared.hpp>

#include "base/check.hpp"
#include "base/device.hpp"
#include "framework/net/weight_files.hpp"
#include "io/prototxt.hpp"
#include "io/weights/writer.hpp"
#include "layers/data/memory_data_layer.hpp"
#include "python/native/bindings.hpp"
#include "python/native/blob_handle.hpp"
#include "python/native/interruption.hpp"
#include "python/native/pickling.hpp"
#include "python/native/python_layer.hpp"
#include "tools/nets/onnx_models.hpp"

namespace caffe::python {
namespace {

using FloatNet = Net<float>;

// Python keeps the function alive, where its collector can see a cycle through it.
class LayerCallback : public FloatNet::Callback {
 public:
  explicit LayerCallback(py::handle function) : function_(function) {}

 protected:
  void run(int layer) override {
    const GilHeld gil;
    Call(function_, layer);
  }

 private:
  py::handle function_;
};

template <void (FloatNet::*add)(FloatNet::Callback*)>
void AddLayerCallback(NetHandle& handle, py::handle function) {
  handle.callbacks.push_back(std::make_shared<LayerCallback>(function));
  (*handle.net.*add)(handle.callbacks.back().get());
}

// `source` is a path, or else a serialised NetParameter. The net is made to fit `weights`, which
// may be empty, and which it does not load.
NetHandle BuildNet(const string& source, bool is_path, int phase, int level,
                   const vector<string>& stages, const string& weights) {
  DOPPIO_REQUIRE(Phase_IsValid(phase), "the phase must be caffe.TRAIN or caffe.TEST, not {}.",
                 phase);
  NetParameter definition = is_path ? ReadNet(source) : NetParameter();
  DOPPIO_REQUIRE(is_path || definition.ParseFromString(source), "this is not a NetParameter.");
  definition.mutable_state()->set_phase(static_cast<Phase>(phase));
  definition.mutable_state()->set_level(level);
  definition.mutable_state()->mutable_stage()->Add(stages.begin(), stages.end());
  FitBatchNormsToWeights(SplitWeightFiles(weights), &definition);
  return NetHandle::Build(std::move(definition));
}

py::bytes ReadDefinition(const string& path) { return {ReadNet(path).SerializeAsString()}; }

// While one lives, the net times each kernel, and looks for Ctrl-C after it.
class ObservedPass {
 public:
  explicit ObservedPass(NetHandle* handle) : handle_(*handle) {
    handle_.nanoseconds.assign(handle_.net->layers().size(), 0);
    handle_.net->set_kernel_observer([this](int layer) {
      const Clock::time_point start = std::exchange(last_, Clock::now());
      handle_.nanoseconds[std::max(layer, 0)] += std::chrono::nanoseconds(last_ - start).count();
      interruption_.Check();
    });
  }
  ObservedPass(const ObservedPass&) = delete;
  ObservedPass& operator=(const ObservedPass&) = delete;
  ~ObservedPass() { handle_.net->set_kernel_observer(nullptr); }

 private:
  using Clock = std::chrono::steady_clock;

  NetHandle& handle_;
  Clock::time_point last_ = Clock::now();
  Interruption interruption_;
};

float RunForward(NetHandle* handle, int start, int end) {
  const ObservedPass pass(handle);
  return handle->net->ForwardFromTo(start, end);
}

void RunBackward(NetHandle* handle, int start, int end) {
  const ObservedPass pass(handle);
  handle->net->BackwardFromTo(start, end);
}

void Keep(const NetHandle& handle, const std::optional<vector<string>>& names) {
  FloatNet& net = *handle.net;
  if (names) {
    net.KeepOnly(*names,
                 net.phase() == TRAIN ? FloatNet::kForwardAndBackward : FloatNet::kForwardOnly);
  } else {
    net.KeepAll();
  }
}

void SetGpu(const NetHandle& handle, int index) {
  try {
    handle.net->set_device(&Device::Open(index));
  } catch (const Error& error) {
    throw error.WithAdvice("To run on the CPU, do not ask for a GPU.");
  }
}

void SaveNet(const NetHandle& handle, const string& path) {
  NetParameter stored;
  handle.net->ToProto(&stored);
  WriteWeights(stored, path);
}

void SetInputArrays(const NetHandle& handle, const py::buffer& data, const py::buffer& labels) {
  for (const auto& layer : handle.net->layers()) {
    if (auto* const source = dynamic_cast<MemoryDataLayer<float>*>(layer.get())) {
      At("set_input_arrays", [&] { source->Reset(TensorOver(data), TensorOver(labels)); });
      return;
    }
  }
  Fail("set_input_arrays needs a MemoryData layer. Pass the arrays of Input layers to forward.");
}

// Each layer's definition, without the weights that it may hold.
vector<py::bytes> DefinitionsOf(const NetHandle& handle) {
  vector<py::bytes> definitions;
  for (const auto& layer : handle.net->layers()) {
    LayerParameter definition = layer->layer_param();
    definition.clear_blobs();
    definitions.emplace_back(definition.SerializeAsString());
  }
  return definitions;
}

bool ComesFromOnnx(const NetHandle& handle) {
  return std::any_of(handle.net->layers().begin(), handle.net->layers().end(),
                     [](const auto& layer) { return IsImported(layer->layer_param()); });
}

Layer<float>& LayerAt(const NetHandle& handle, int layer) {
  return *handle.net->layers().at(layer);
}

double FlopsOf(const NetHandle& handle, int layer) {
  return LayerAt(handle, layer)
      .Flops(handle.net->bottom_vecs()[layer], handle.net->top_vecs()[layer]);
}

void BindStructure(py::class_<NetHandle>& net) {
  using Self = const NetHandle&;
  net.def("name", [](Self self) { return self.net->name(); })
      .def("is_imported", &ComesFromOnnx)
      .def("blob_names", [](Self self) { return self.net->blob_names(); })
      .def("blobs", [](Self self) { return HandlesOf(self.net->blobs()); })
      .def("blob_loss_weights", [](Self self) { return self.net->blob_loss_weights(); })
      .def("input_ids", [](Self self) { return self.net->input_blob_indices(); })
      .def("output_ids", [](Self self) { return self.net->output_blob_indices(); })
      .def("layer_names", [](Self self) { return self.net->layer_names(); })
      .def("layer_definitions", &DefinitionsOf)
      .def("bottom_ids", [](Self self, int layer) { return self.net->bottom_ids(layer); })
      .def("top_ids", [](Self self, int layer) { return self.net->top_ids(layer); })
      .def("layer_type", [](Self self, int layer) { return LayerAt(self, layer).type(); })
      .def("weights", [](Self self, int layer) { return HandlesOf(LayerAt(self, layer).blobs()); })
      .def("flops", &FlopsOf)
      .def("take_driver", [](Self self, int layer) { return TakeDriverOf(LayerAt(self, layer)); });
}

}  // namespace

NetHandle::NetHandle(shared_ptr<Net<float>> held) : net(std::move(held)) {
  // Scripts change a loss weight by writing to the diff of its blob, which lasts only in memory
  // that stays handed out.
  for (size_t blob = 0; blob < net->blobs().size(); ++blob) {
    if (net->blob_loss_weights()[blob] != 0) {
      net->blobs()[blob]->mutable_cpu_diff();
    }
  }
}

NetHandle NetHandle::Build(NetParameter definition) {
  const bool forces_backward = definition.force_backward();
  NetHandle handle(boost::make_shared<FloatNet>(std::move(definition)));
  handle.forces_backward = forces_backward;
  return handle;
}

void BindNet(py::module_& module) {
  using Self = const NetHandle&;
  py::class_<NetHandle> net(module, "Net");
  BindStructure(net);
  module.def("build_net", &BuildNet, WithoutGil())
      .def("read_definition", &ReadDefinition)
      .def("deserialize_net", &Deserialize, WithoutGil());
  net.def("forward", &RunForward, WithoutGil())
      .def("backward", &RunBackward, WithoutGil())
      .def("nanoseconds", [](Self self) { return self.nanoseconds; })
      .def("serialize", [](Self self) { return py::bytes(Serialize(self)); })
      .def("keep", &Keep)
      .def("set_gpu", &SetGpu)
      .def("reshape", [](Self self) { self.net->Reshape(); })
      .def("clear_param_diffs", [](Self self) { self.net->ClearParamDiffs(); })
      .def("share_with",
           [](Self self, Self other) { self.net->ShareTrainedLayersWith(&*other.net); })
      .def(
          "load", [](Self self, const string& path) { self.net->CopyTrainedLayersFrom(path); },
          WithoutGil())
      .def("save", &SaveNet, WithoutGil())
      .def(
          "save_hdf5", [](Self self, const string& path) { self.net->ToHDF5(path); }, WithoutGil())
      .def("set_input_arrays", &SetInputArrays)
      .def("before_forward", &AddLayerCallback<&FloatNet::add_before_forward>)
      .def("after_forward", &AddLayerCallback<&FloatNet::add_after_forward>)
      .def("before_backward", &AddLayerCallback<&FloatNet::add_before_backward>)
      .def("after_backward", &AddLayerCallback<&FloatNet::add_after_backward>);
}

}  // namespace caffe::python
