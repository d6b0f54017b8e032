#include "tools/exchange_check.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include <gflags/gflags.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/check.hpp"
#include "io/file.hpp"
#include "io/npz.hpp"
#include "tools/command_line.hpp"
#include "tools/input_files.hpp"
#include "tools/random_inputs.hpp"

DECLARE_string(input);

DEFINE_bool(check, false, "Compare both sides on a random input, or --input, before writing");
DEFINE_string(python, "python3", "The Python with onnxruntime that a check runs ONNX in");

namespace caffe {
namespace {

using Sample = std::map<std::string, Tensor>;

// Takes the model, and an .npz file of inputs, which it replaces with the outputs.
constexpr char kRunOnnx[] = R"(
import sys
try:
    import numpy, onnxruntime
    model, arrays = sys.argv[1:]
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    given = dict(numpy.load(arrays))
    types = {"float": "float32"}
    feed = {i.name: given[i.name].astype(types.get(i.type[7:-1], i.type[7:-1]))
            for i in session.get_inputs()}
    outputs = [output.astype("float32") for output in session.run(None, feed)]
    with open(arrays, "wb") as file:
        numpy.savez(file, *outputs)
except Exception as error:
    sys.exit(str(error))
)";

Sample SampleFor(NetParameter definition, Net<float>* net) {
  if (!FLAGS_input.empty()) {
    return InputFiles(SplitList(FLAGS_input), &definition).Read(0).values;
  }
  FillInputsAtRandom(net);
  Sample sample;
  for (const int id : net->input_blob_indices()) {
    sample[net->blob_names()[id]] = net->tensor(net->blob_names()[id]).Clone();
  }
  return sample;
}

std::vector<Tensor> RunOnSample(const Sample& sample, const vector<string>& blobs,
                                Net<float>* net) {
  net->KeepOnly(blobs, Net<float>::kForwardOnly);
  for (const auto& [name, value] : sample) {
    net->set_tensor(name, value);
  }
  net->Forward();
  std::vector<Tensor> outputs;
  for (const string& name : blobs) {
    outputs.push_back(net->tensor(name));
  }
  return outputs;
}

bool Succeeds(std::vector<std::string> words) {
  std::vector<char*> arguments;
  for (std::string& word : words) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  return posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

std::vector<Tensor> RunInOnnxRuntime(const Sample& sample, const std::string& model) {
  const AtomicFile scratch(std::filesystem::temp_directory_path() /
                           "sample.npz");  // Never committed.
  WriteNpz(scratch.temporary_path(), sample);
  DOPPIO_REQUIRE(Succeeds({FLAGS_python, "-c", kRunOnnx, model, scratch.temporary_path()}),
                 "the check could not run the model in {}. That needs `pip install onnxruntime`; "
                 "--python names another Python.",
                 FLAGS_python);
  const Sample arrays = ReadNpz(scratch.temporary_path());
  std::vector<Tensor> outputs;
  for (size_t i = 0; i < arrays.size(); ++i) {
    outputs.push_back(arrays.at(fmt::format("arr_{}", i)));
  }
  return outputs;
}

void RequireAgreement(const string& name, const Tensor& one, const Tensor& other) {
  DOPPIO_REQUIRE(one.shape() == other.shape(),
                 "the check failed: \"{}\" is {} on one side, and {} on the other.", name,
                 one.shape(), other.shape());
  const std::vector<double> a = one.ToVector<double>();
  const std::vector<double> b = other.ToVector<double>();
  double largest = 0;
  double difference = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    if (std::isfinite(a[i]) && std::isfinite(b[i])) {
      largest = std::max(largest, std::abs(a[i]));
      difference = std::max(difference, std::abs(a[i] - b[i]));
    } else if (a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i]))) {
      difference = INFINITY;
    }
  }
  const string finding =
      fmt::format("\"{}\" differs by {:.2g}, in values of up to {:.3g}", name, difference, largest);
  DOPPIO_REQUIRE(difference <= 1e-3 * largest + 1e-5, "the check failed: {}. Nothing is written.",
                 finding);
  fmt::print("Checked: {}\n", finding);
}

void RequireAgreement(const vector<string>& names, const vector<Tensor>& one,
                      const vector<Tensor>& other) {
  for (size_t i = 0; i < names.size(); ++i) {
    RequireAgreement(names[i], one.at(i), other.at(i));
  }
}

}  // namespace

bool ChecksConversion() { return FLAGS_check || !FLAGS_input.empty(); }

void CheckAgainstOnnx(const NetParameter& definition, Net<float>* net,
                      const std::vector<std::string>& blobs, const std::string& onnx_path) {
  const Sample sample = SampleFor(definition, net);
  RequireAgreement(blobs, RunOnSample(sample, blobs, net), RunInOnnxRuntime(sample, onnx_path));
}

void CheckAgainstNet(const NetParameter& definition, Net<float>* net, NetParameter converted) {
  converted.mutable_state()->set_phase(net->phase());
  Net<float> other(converted);
  vector<string> blobs;
  for (const int id : other.output_blob_indices()) {
    if (net->has_blob(other.blob_names()[id])) {
      blobs.push_back(other.blob_names()[id]);
    }
  }
  const Sample sample = SampleFor(definition, net);
  RequireAgreement(blobs, RunOnSample(sample, blobs, net), RunOnSample(sample, blobs, &other));
}

}  // namespace caffe
