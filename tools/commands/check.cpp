#include "base/check.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include <gflags/gflags.h>

#include "base/text.hpp"
#include "framework/definition/describe.hpp"
#include "framework/finite_differences.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/net.hpp"
#include "framework/registry.hpp"
#include "io/weights/blob_proto.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/sampling.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/flags/weight_files.hpp"
#include "tools/nets/data_shapes.hpp"
#include "tools/nets/layer_costs.hpp"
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

// A mask has such values, beside which a step is lost.
constexpr double kLargestVariable = 1e30;

// Infinity if any element is not finite.
double LargestMagnitude(const Blob<double>& blob) {
  double largest = 0;
  for (const double value : blob.data_tensor().ToVector<double>()) {
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : INFINITY;
  }
  return largest;
}

// Finite differences need values that can move by a small step, which integers and halves cannot.
bool IsReal(const Blob<double>* blob) { return blob->type() == ElementType::kFloat64; }

// For each bottom: whether its gradient is checked.
vector<bool> VariableBottoms(const Layer<double>& layer, const Blobs<double>& bottom) {
  vector<bool> varies;
  for (size_t i = 0; i < bottom.size(); ++i) {
    varies.push_back(layer.AllowForceBackward(i) && IsReal(bottom[i]) &&
                     bottom[i]->shape_knowledge() != ShapeKnowledge::kData &&
                     LargestMagnitude(*bottom[i]) < kLargestVariable);
  }
  return varies;
}

// Zeros would hide wrong gradients. A vector may be a variance, so its values are positive.
void RandomizeZeroWeights(Net<double>* net) {
  for (Blob<double>* weight : net->learnable_params()) {
    const Shape& shape = weight->dims();
    if (shape.count() > 0 && IsReal(weight) && LargestMagnitude(*weight) == 0) {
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
  if (IsKind(layer.layer_param(), LayerKind::kSurrogateGradient)) {
    return "not checked: its fork departs from the true gradient";
  }
  const Blobs<double>& tops = net->top_vecs()[index];
  const auto is_variable = [](const Blob<double>* top) {
    return IsReal(top) && top->shape_knowledge() != ShapeKnowledge::kData;
  };
  if (!tops.empty() && std::none_of(tops.begin(), tops.end(), is_variable)) {
    return "no gradient";
  }
  for (const Blob<double>* top : tops) {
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
GradientReport CheckOffTies(Net<double>* net, int index, const Blobs<double>& bottom,
                            const vector<Tensor>& inputs, const GradientCheck& options) {
  Layer<double>& layer = *net->layers()[index];
  for (size_t i = 0; i < bottom.size(); ++i) {
    const Tensor jitter =
        kernels::SampleUniform(net->context(), inputs[i].shape(), ElementType::kFloat64, 0,
                               options.propagate_down[i] ? kJitter : 0, net->random().Fork());
    bottom[i]->set_data(kernels::Add(net->context(), inputs[i], jitter));
  }
  GradientReport report = CheckGradients(&layer, bottom, net->top_vecs()[index], options);
  for (size_t i = 0; i < bottom.size(); ++i) {
    bottom[i]->set_data(inputs[i]);  // They may be labels on their way to a later layer.
  }
  net->ForwardFromTo(index, index);
  return report;
}

// Two bottoms that a Split has made of one blob share their memory, but have to move apart.
Blobs<double> EachWithItsOwnMemory(Blobs<double> bottom, std::deque<Blob<double>>* copies) {
  std::set<const SyncedMemory*> seen;
  for (Blob<double>*& blob : bottom) {
    if (!seen.insert(blob->data().get()).second) {
      Blob<double>& copy = copies->emplace_back();
      copy.set_type(blob->type());
      copy.CopyFrom(*blob, /*copy_diff=*/false, /*reshape=*/true);
      copy.set_shape_knowledge(blob->shape_knowledge());
      blob = &copy;
    }
  }
  return bottom;
}

GradientReport CheckLayer(Net<double>* net, int index) {
  Layer<double>& layer = *net->layers()[index];
  std::deque<Blob<double>> copies;
  const Blobs<double> bottom = EachWithItsOwnMemory(net->bottom_vecs()[index], &copies);
  if (layer.AutoTopBlobs() && !bottom.empty()) {  // A loss, whatever its weight.
    ShrinkScores(net->context(), bottom[0]);
  }
  GradientCheck options;
  options.propagate_down = VariableBottoms(layer, bottom);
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
  return report.failures.empty() ? report : CheckOffTies(net, index, bottom, inputs, options);
}

// So that the layers that read them are checked too. An imported net computes with integers as
// such.
NetParameter WithRealInputs(NetParameter net) {
  const bool keeps_integers = IsImported(net);
  for (LayerParameter& layer : *net.mutable_layer()) {
    for (int i = 0; i < layer.input_param().dtype_size(); ++i) {
      if (!keeps_integers || !IsInteger(TypeOf(layer.input_param().dtype(i)))) {
        layer.mutable_input_param()->set_dtype(i, Element::FLOAT64);
      }
    }
  }
  return net;
}

void RunCheck(const Operands&) {
  Caffe::set_random_seed(0);  // Unless --seed says otherwise, a verdict repeats.
  ApplyRunFlags();
  DOPPIO_REQUIRE(FLAGS_samples > 0, "--samples is {}, but must be at least 1.", FLAGS_samples);
  Caffe::set_plan_enabled(false);
  Net<double> net(WithoutWriters(
      WithRealInputs(ReadModel(TRAIN, FlagIsGiven("shape") ? ReplaceDataWithInputs : nullptr))));
  if (!FLAGS_weights.empty()) {
    LoadNamedWeights(FLAGS_weights, UntrainedLayers::kWarn, &net);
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
      table.Add({param.name(), TypeInWords(param), "", "", obstacle});
      continue;
    }
    const GradientReport report = InLayer(param, [&] { return CheckLayer(&net, i); });
    ++checked;
    table.Add({param.name(), TypeInWords(param), std::to_string(report.compared),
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
    "Check each layer's gradient against finite differences",
    "--model=NET",
    {"model", "weights", "shape", "samples", "tolerance", "phase: TRAIN or TEST (default: TRAIN)",
     "stage", "level", "seed", "threads"},
    "--model=lenet.prototxt --samples=50",
    RunCheck,
});

}  // namespace
}  // namespace caffe
