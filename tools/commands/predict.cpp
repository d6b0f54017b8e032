#include <algorithm>
#include <memory>
#include <utility>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "base/function_ref.hpp"
#include "io/atomic_file.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/image_flags.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/flags/output_format.hpp"
#include "tools/nets/model_metadata.hpp"
#include "tools/nets/net_edits.hpp"
#include "tools/predict/input_files.hpp"
#include "tools/predict/output_sinks.hpp"
#include "tools/predict/predictor.hpp"
#include "tools/terminal/results.hpp"

DEFINE_string(input, "",
              "BLOB=FILE[,BLOB=FILE...], of .npy arrays, images, folders or patterns; or FILE");
DEFINE_string(output, "", "Where to write: an .npz, .npy or .json file, an image or a folder/");
DEFINE_string(blobs, "", "The blobs to give, with commas (default: the net's outputs)");

namespace caffe {
namespace {

vector<string> BlobsOfFlag(const NetParameter& net) {
  vector<string> names;
  for (const LayerParameter& layer : net.layer()) {
    names.insert(names.end(), layer.top().begin(), layer.top().end());
  }
  return SplitAroundNames(FLAGS_blobs, names);
}

// Many nets take inputs of other sizes than they declare, so an input is to blame only if the net
// works as declared, and does not once it is fitted to that input.
Predictor BuildOrBlameInput(NetParameter fitted, FunctionRef<NetParameter()> declared,
                            const InputFiles& inputs) {
  const vector<string> blobs = BlobsOfFlag(fitted);
  try {
    return {std::move(fitted), blobs, inputs};
  } catch (const Error& error) {
    if (inputs.misfit().empty()) {
      throw;
    }
    const Predictor as_declared(declared(), blobs, inputs);
    throw Error(inputs.misfit())
        .WithAdvice(fmt::format("In layer \"{}\", {}", error.layer(), error.cause()));
  }
}

// The extension of the one file that --output names; empty if it is for images, or is not given.
string FormatOfResults() {
  return FLAGS_output.empty() || IsPlaceForImages(FLAGS_output)
             ? ""
             : OutputFormat(FLAGS_output, {".npz", ".npy", ".json"});
}

vector<std::unique_ptr<PredictionSink>> ChooseSinks(const string& format, const InputFiles& inputs,
                                                    const vector<string>& blobs) {
  vector<std::unique_ptr<PredictionSink>> sinks;
  if (!format.empty()) {
    RequireWritable(FLAGS_output);
    sinks.push_back(format == ".json" ? JsonSink(FLAGS_output)
                                      : ArraySink(FLAGS_output, blobs, inputs));
  } else if (!FLAGS_output.empty()) {
    sinks.push_back(ImageSink(FLAGS_output, inputs));
  }
  if (FLAGS_json || format.empty()) {
    sinks.push_back(FLAGS_json ? JsonSink("") : TextSink());
  }
  return sinks;
}

// Nothing else tells the scores of three classes from a colour image.
bool ScoresNamedClassesByPixel(const Prediction& output, const ClassNames& names) {
  return output.kind == Prediction::kImages && output.is_net_output && output.value.size(1) > 1 &&
         names.AreFor(output.value.size(1), /*is_only_output=*/false) &&
         !FlagIsGiven("output_range");
}

// Gives the names to the outputs that they are for. Throws if --labels is for none of them.
void NameClasses(const ClassNames& names, vector<Prediction>* outputs) {
  int64_t unnamed_classes = 0;
  bool any_is_named = false;
  for (Prediction& output : *outputs) {
    if (ScoresNamedClassesByPixel(output, names)) {
      output.kind = Prediction::kPixelScores;
      output.classes = output.value.size(1);
    }
    if (output.classes == 0) {
      continue;
    }
    const bool fits = names.AreFor(output.classes, outputs->size() == 1 && FLAGS_blobs.empty());
    const bool fits_from_1 =
        output.has_no_class_0 && names.AreFor(output.classes - 1, /*is_only_output=*/false);
    if (fits || fits_from_1) {
      output.first_named = fits_from_1 && !names.are_numbered() ? 1 : 0;
      output.names = &names;
      any_is_named = true;
    } else {
      unnamed_classes = output.classes - (output.has_no_class_0 ? 1 : 0);
    }
  }
  if (unnamed_classes > 0 && !any_is_named) {
    names.RefuseLabelsFor(unnamed_classes);
  }
}

void RunPredict(const Operands& files) {
  ApplyRunFlags();
  CheckPredictionFlags();
  CheckRegionFlags();
  const string format = FormatOfResults();
  const auto read = [&] {
    return FilteredWithMetadata(ReadModel(TEST, nullptr, ShapesOfArrays(files)));
  };
  NetParameter model = read();
  const vector<string> learnt(model.class_name().begin(), model.class_name().end());
  const vector<string> entries = InputEntries(model, files);
  if (!entries.empty()) {
    model = AsDeployNet(std::move(model));
  }
  // A copy of an ONNX model would hold its weights, and a prototxt may come through a pipe.
  const bool has_weights = IsOnnxFile(FLAGS_model) || IsHubModel();
  const NetParameter copy = has_weights ? NetParameter() : model;
  const auto declared = [&] { return has_weights ? read() : copy; };
  const InputFiles inputs(entries, &model);
  Predictor predictor = BuildOrBlameInput(std::move(model), declared, inputs);
  const ClassNames names(learnt);
  const bool shows_classes = FLAGS_json || (format != ".npz" && format != ".npy");
  const auto sinks = ChooseSinks(format, inputs, predictor.blobs());
  for (int64_t i = 0; i < inputs.batch_count(); ++i) {
    PredictedBatch results = predictor.Run(i);
    if (shows_classes) {
      NameClasses(names, &results.outputs);
    }
    for (const auto& sink : sinks) {
      sink->Add(results);
    }
  }
  for (const auto& sink : sinks) {
    sink->Finish();
  }
  if (!FLAGS_output.empty() && !FLAGS_json) {
    PrintLine("Wrote {} to {}",
              fmt::join(format.empty() ? vector<string>{"images"} : predictor.blobs(), ", "),
              FLAGS_output);
  }
}

const CommandRegistration kPredictCommand({
    "predict",
    "Run a net on arrays or images",
    "--model=NET [FILE...]",
    WithImageFlags({"model", "weights", "input", "output", "json", "blobs"},
                   {"batch_size", "labels", "top_k", "threshold", "nms_threshold", "output_range",
                    "fcn_crop", "allow_fresh", "phase", "stage", "level", "seed", "precision",
                    "threads", "gpu"}),
    "--model=deploy.prototxt --weights=net.caffemodel --input=data=x.npy --output=y.npz",
    RunPredict,
});

}  // namespace
}  // namespace caffe
