#include "base/check.hpp"

#include <algorithm>
#include <cmath>

#include <gflags/gflags.h>

#include "base/text.hpp"
#include "framework/definition/describe.hpp"
#include "framework/finite_differences.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/net.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/sampling.hpp"
#include "tools/command.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/flags/weight_files.hpp"
#include "tools/nets/net_edits.hpp"
#include "tools/nets/random_inputs.hpp"
#include "tools/terminal/progress_bar.hpp"
#include "tools/terminal/table.hpp"

DEFINE_int32(samples, 10, "How many elements of each input and weight to check");
DEFINE_double(tolerance, 1e-4, "The relative error that a gradient may have");

namespace caffe {
namespace {

// Beyond this, losses clip their logarithms but not their gradients, on purpose.
constexpr double kLargestScore = 10;
// Enough for ContrastiveLoss, whose gradient divides by the distance plus 1e-4, as in Caffe.
constexpr double kInexactTolerance = 1e-2;
// Far more than the step of the finite differences.
constexpr double kJitter = 1e-3;

// Infinity if any element is not finite.
double LargestMagnitude(const Blob<double>& blob) {
  double largest = 0;
  for (const double value : blob.data_tensor().ToVector<double>()) {
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : INFINITY;
  }
  return largest;
}

// Zeros would hide wrong gradients. A vector may be a variance, so its values are positive.
void RandomizeZeroWeights(Net<double>* net) {
  for (Blob<double>* weight : net->learnable_params()) {
    const Shape& shape = weight->dims();
    if (shape.count() > 0 && LargestMagnitude(*weight) == 0) {
      const bool matrix = shape.rank() > 1;
      const double high = matrix ? std::sqrt(3.0 / shape.count(1)) : 0.3;
      weight->set_data(kernels::SampleUniform(net->context(), shape, ElementType::kFloat64,
                                              matrix ? -high : 0.1, high, net->random().Fork()));
    }
  }
}

void ShrinkScores(const Context& context, Blob<double>* scores) {
  const double largest = LargestMagnitude(*scores);
  if (largest > kLargestScore) {
    scores->set_data(kernels::Scaled(context, scores->data_tensor(), kLargestScore / largest));
  }
}

// Runs a layer forward, and returns why it cannot be checked: nothing if it can. Its bottoms stay
// as they were in the second case, even if it runs in place.
string ForwardUnlessCheckable(Net<double>* net, int index) {
  Layer<double>& layer = *net->layers()[index];
  const Blobs<double>& bottom = net->bottom_vecs()[index];
  if (LayerRegistry<double>::Has(layer.layer_param().type(), kNoGradient) ||
      (bottom.empty() && layer.blobs().empty())) {
    net->ForwardFromTo(index, index);
    return "no gradient";
  }
  const vector<Tensor> inputs = DataTensors(bottom);
  net->ForwardFromTo(index, index);
  for (const Blob<double>* top : net->top_vecs()[index]) {
    if (std::isinf(LargestMagnitude(*top))) {
      return "not checked: its output is not finite";
    }
  }
  for (size_t i = 0; i < bottom.size(); ++i) {
    bottom[i]->set_data(inputs[i]);
  }
  return "";
}

// Equal inputs, such as a ReLU's zeros under overlapping maxima, can put one element on several
// corners at once, which passes for a wrong gradient. One that is really wrong stays so off them.
GradientReport CheckOffTies(Net<double>* net, int index, const vector<Tensor>& inputs,
                            const GradientCheck& options) {
  Layer<double>& layer = *net->layers()[index];
  const Blobs<double>& bottom = net->bottom_vecs()[index];
  for (size_t i = 0; i < bottom.size(); ++i) {
    const Tensor jitter =
        kernels::SampleUniform(net->context(), inputs[i].shape(), ElementType::kFloat64, 0,
                               layer.AllowForceBackward(i) ? kJitter : 0, net->random().Fork());
    bottom[i]->set_data(kernels::Add(net->context(), inputs[i], jitter));
  }
  GradientReport report = CheckGradients(&layer, bottom, net->top_vecs()[index], options);
  for (size_t i = 0; i < bottom.size(); ++i) {
    bottom[i]->set_data(inputs[i]);  // They may be labels on their way to a later layer.
  }
  net->ForwardFromTo(index, index);
  return report;
}

GradientReport CheckLayer(Net<double>* net, int index) {
  Layer<double>& layer = *net->layers()[index];
  const Blobs<double>& bottom = net->bottom_vecs()[index];
  if (layer.AutoTopBlobs() && !bottom.empty()) {  // A loss, whatever its weight.
    ShrinkScores(net->context(), bottom[0]);
  }
  GradientCheck options;
  options.tolerance = FLAGS_tolerance;
  if (IsKind(layer.layer_param(), LayerKind::kInexactGradient)) {
    options.tolerance = std::max(options.tolerance, kInexactTolerance);
  }
  if (layer.layer_param().recurrent_param().expose_hidden()) {
    options.tops = 1;  // As in Caffe, no gradient flows through the state.
  }
  options.elements_per_blob = FLAGS_samples;
  const vector<Tensor> inputs = DataTensors(bottom);
  const GradientReport report = CheckGradients(&layer, bottom, net->top_vecs()[index], options);
  return report.failures.empty() ? report : CheckOffTies(net, index, inputs, options);
}

// Finite differences need inputs that can move by a small step, which integers and halves cannot.
NetParameter WithoutInputTypes(NetParameter net) {
  for (LayerParameter& layer : *net.mutable_layer()) {
    if (layer.has_input_param()) {
      layer.mutable_input_param()->clear_dtype();
    }
  }
  return net;
}

void RunCheck(const Operands&) {
  Caffe::set_random_seed(0);  // Unless --seed says otherwise, a verdict repeats.
  ApplyRunFlags();
  DOPPIO_REQUIRE(FLAGS_samples > 0, "--samples is {}, but must be at least 1.", FLAGS_samples);
  Caffe::set_plan_enabled(false);
  Net<double> net(WithoutWriters(WithoutInputTypes(ReadModel(TRAIN))));
  if (!FLAGS_weights.empty()) {
    LoadNamedWeights(FLAGS_weights, FreshLayers::kWarn, &net);
  }
  RandomizeZeroWeights(&net);
  FillInputsAtRandom(&net);

  Table table("<<>><");
  table.Add({"Layer", "Type", "Compared", "At kinks", "Gradient"});
  vector<string> failures;
  int checked = 0;
  ProgressBar bar("Checking", net.layers().size());
  for (size_t i = 0; i < net.layers().size(); ++i) {
    const LayerParameter& param = net.layers()[i]->layer_param();
    bar.Update(i, param.name());
    const string obstacle = ForwardUnlessCheckable(&net, i);
    if (!obstacle.empty()) {
      table.Add({param.name(), param.type(), "", "", obstacle});
      continue;
    }
    const GradientReport report = InLayer(param, [&] { return CheckLayer(&net, i); });
    ++checked;
    table.Add({param.name(), param.type(), std::to_string(report.compared),
               std::to_string(report.at_kinks), report.failures.empty() ? "ok" : "WRONG"});
    for (const string& failure : report.failures) {
      failures.push_back(Describe(param) + ": " + failure);
    }
  }
  bar.Clear();
  fmt::print("{}", table.ToString());
  DOPPIO_REQUIRE(failures.empty(), "{}", fmt::join(failures, "\n"));
  fmt::print("\nChecked {}, and found no wrong gradient.\n", Counted(checked, "layer"));
}

const CommandRegistration kCheckCommand({
    "check",
    "Hold each layer's gradient to finite differences",
    "--model=NET",
    {"model", "weights", "samples", "tolerance", "phase: TRAIN or TEST (default: TRAIN)", "stage",
     "level", "seed", "threads"},
    "--model=lenet.prototxt --samples=50",
    RunCheck,
});

}  // namespace
}  // namespace caffe
