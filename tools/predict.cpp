#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/net.hpp"
#include "framework/net_weight_files.hpp"
#include "kernels/update.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/input_files.hpp"
#include "tools/input_pictures.hpp"
#include "tools/net_flags.hpp"
#include "tools/output_files.hpp"
#include "tools/output_sinks.hpp"
#include "tools/weight_files.hpp"

DECLARE_string(labels);

DEFINE_string(input, "",
              "BLOB=FILE[,BLOB=FILE...], of .npy arrays, pictures, folders or patterns; or FILE");
DEFINE_string(output, "", "Where to write: an .npz, .npy or .json file, a picture or a folder/");
DEFINE_string(blobs, "", "The blobs to give, with commas (default: the net's outputs)");

namespace caffe {
namespace {

// The outputs, and if the net ends in Silence, what that hides.
vector<string> WantedBlobs(const NetParameter& definition, const Net<float>& net) {
  vector<string> names = SplitList(FLAGS_blobs);
  if (!names.empty()) {
    return names;
  }
  for (const int id : net.output_blob_indices()) {
    names.push_back(net.blob_names()[id]);
  }
  const bool silent = names.empty();
  const auto& layers = definition.layer();
  for (auto layer = layers.rbegin();
       layer != layers.rend() && (silent || layer->type() == "Silence"); ++layer) {
    if (layer->type() == "Silence") {
      names.insert(names.end(), layer->bottom().begin(), layer->bottom().end());
    }
  }
  return names;
}

// The regions that Faster R-CNN's scores and offsets are for.
vector<string> ProposedRegions(const Net<float>& net) {
  vector<string> names;
  for (const auto& layer : net.layers()) {
    if (layer->layer_param().type() == "Proposal") {
      names.push_back(layer->layer_param().top(0));
    }
  }
  return names;
}

// Without repeats, in the order that they first come.
vector<string> Distinct(const vector<string>& names) {
  vector<string> distinct;
  for (const string& name : names) {
    if (std::count(distinct.begin(), distinct.end(), name) == 0) {
      distinct.push_back(name);
    }
  }
  return distinct;
}

struct Predictor {
  std::unique_ptr<Net<float>> net;
  vector<string> blobs;
};

Predictor BuildPredictor(const NetParameter& definition, const InputFiles& inputs) {
  auto net = std::make_unique<Net<float>>(definition);
  vector<string> blobs = WantedBlobs(definition, *net);
  if (FLAGS_blobs.empty() && inputs.has_pictures()) {
    const vector<string> regions = ProposedRegions(*net);
    blobs.insert(blobs.end(), regions.begin(), regions.end());
  }
  blobs = Distinct(blobs);
  DOPPIO_REQUIRE(!blobs.empty(), "the net has no outputs. Name some with --blobs.");
  net->KeepOnly(blobs, Net<float>::kForwardOnly);
  LoadNamedWeights(FLAGS_weights, FLAGS_weights.empty() ? FreshLayers::kWarn : FreshLayers::kRefuse,
                   net.get());
  return {std::move(net), blobs};
}

// Many nets take inputs of other sizes than they declare, so an input is to blame only if the net
// works as declared, and does not once it is fitted to that input.
Predictor BuildOrBlameInput(const NetParameter& fitted, const NetParameter& declared,
                            const InputFiles& inputs) {
  try {
    return BuildPredictor(fitted, inputs);
  } catch (const Error&) {
    if (inputs.misfit().empty()) {
      throw;
    }
  }
  BuildPredictor(declared, inputs);
  Fail("{}", inputs.misfit());
}

void RequireOutputSparesInputs(const InputFiles& inputs) {
  RequireInputsSpared(FLAGS_output, {FLAGS_model, FLAGS_labels});
  RequireInputsSpared(FLAGS_output, SplitWeightFiles(FLAGS_weights));
  RequireInputsSpared(FLAGS_output, inputs.paths());
}

// The last layer to write the blob.
const LayerParameter& MakerOf(const Net<float>& net, const string& blob) {
  int layer = static_cast<int>(net.layers().size()) - 1;
  const auto writes = [&](const Blobs<float>& tops) {
    return std::count(tops.begin(), tops.end(), &net.blob(blob)) > 0;
  };
  while (!writes(net.top_vecs()[layer])) {
    --layer;
  }
  return net.layers()[layer]->layer_param();
}

Prediction::Kind KindOf(const LayerParameter& maker, const Shape& shape) {
  if (maker.type() == "DetectionOutput" && shape.rank() == 4 && shape[3] == 7) {
    return maker.detection_output_param().normalized_bbox() ? Prediction::kDetections
                                                            : Prediction::kPixelDetections;
  }
  if (maker.type() == "Proposal") {
    return Prediction::kValues;
  }
  const bool has_classes = maker.type() == "ArgMax";
  if (shape.rank() == 4 && shape[1] > 0 && shape.count(2) > 1) {
    return has_classes && shape[1] == 1 ? Prediction::kClassMaps : Prediction::kImages;
  }
  return !has_classes && shape.rank() >= 2 && shape[1] > 1 && shape.count(2) == 1
             ? Prediction::kScores
             : Prediction::kValues;
}

PredictedBatch RunBatch(const InputBatch& batch, const Predictor& predictor) {
  Net<float>& net = *predictor.net;
  for (const auto& [name, value] : batch.values) {
    net.set_tensor(name, value);
  }
  net.Forward();
  PredictedBatch results = {{}, batch.items, batch.pictures};
  for (const string& name : predictor.blobs) {
    const Tensor value = net.tensor(name);
    results.outputs.push_back({name, KindOf(MakerOf(net, name), value.shape()), value});
    LOG_IF(WARNING, results.outputs.back().kind == Prediction::kScores &&
                        !kernels::AllFinite(net.context(), net.blob(name).data_tensor()))
        << "The scores \"" << ForTerminal(name)
        << "\" are not all finite, so their order means nothing. Check the input and the weights.";
  }
  return results;
}

vector<std::unique_ptr<PredictionSink>> ChooseSinks(const InputFiles& inputs,
                                                    const vector<string>& blobs) {
  vector<std::unique_ptr<PredictionSink>> sinks;
  const bool pictures = IsPlaceForPictures(FLAGS_output);
  if (pictures) {
    sinks.push_back(PictureSink(FLAGS_output, inputs));
  } else if (std::filesystem::path(FLAGS_output).extension() == ".json") {
    sinks.push_back(JsonSink(FLAGS_output));
  } else if (!FLAGS_output.empty()) {
    sinks.push_back(ArraySink(FLAGS_output, blobs));
  }
  if (FLAGS_json) {
    sinks.push_back(JsonSink(""));
  } else if (pictures || FLAGS_output.empty()) {
    sinks.push_back(TextSink());
  }
  return sinks;
}

void RunPredict(const Operands& files) {
  ApplyRunFlags();
  CheckPredictionFlags();
  const NetParameter declared = ReadModel(TEST);
  NetParameter fitted = declared;
  vector<string> entries = SplitList(FLAGS_input);
  entries.insert(entries.end(), files.begin(), files.end());
  const InputFiles inputs(entries, &fitted);
  RequireOutputSparesInputs(inputs);
  const Predictor predictor = BuildOrBlameInput(fitted, declared, inputs);
  const auto sinks = ChooseSinks(inputs, predictor.blobs);
  for (int64_t i = 0; i < inputs.batch_count(); ++i) {
    const PredictedBatch results = RunBatch(inputs.Read(i), predictor);
    for (const auto& sink : sinks) {
      sink->Add(results);
    }
  }
  for (const auto& sink : sinks) {
    sink->Finish();
  }
  if (!FLAGS_output.empty() && !FLAGS_json) {
    const vector<string> written =
        IsPlaceForPictures(FLAGS_output) ? vector<string>{"pictures"} : predictor.blobs;
    fmt::print("Wrote {} to {}\n", ForTerminal(fmt::to_string(fmt::join(written, ", "))),
               FLAGS_output);
  }
}

const CommandRegistration kPredictCommand({
    "predict",
    "Run a net on arrays or pictures",
    "--model=NET [FILE...]",
    WithPictureFlags({"model", "weights", "input", "output", "json", "blobs"},
                     {"batch_size", "labels", "top_k", "threshold", "output_range", "fcn_crop",
                      "allow_fresh", "phase", "stage", "level", "seed", "threads", "gpu"}),
    "--model=deploy.prototxt --weights=net.caffemodel --input=data=x.npy --output=y.npz",
    RunPredict,
});

}  // namespace
}  // namespace caffe
