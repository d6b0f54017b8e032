#include "report/page.hpp"

#include <string_view>

#include <fmt/format.h>
#include <google/protobuf/text_format.h>

#include "io/prototxt.hpp"
#include "io/text/json.hpp"
#include "report/condensing.hpp"
#include "report/page_values.hpp"
#include "report/review/review_json.hpp"

namespace caffe {

// page/page.html with the files that it includes. The build defines it.
const char* PageTemplate();

namespace {

constexpr std::string_view kPlaceOfData = "@data";
constexpr size_t kMostPoints = 1000;

// [[iteration, value], ...]. A long curve gives the means of its neighbouring points.
Json CurveJson(const Curve& curve) {
  const size_t group = (curve.size() + kMostPoints - 1) / kMostPoints;
  Json points = Json::array();
  double sum = 0;
  size_t count = 0;
  for (const auto& [iteration, value] : curve) {
    sum += value;
    if (++count == group || iteration == curve.rbegin()->first) {
      points.push_back({iteration, Rounded(sum / count)});
      sum = 0;
      count = 0;
    }
  }
  return points;
}

// Names stay values, here and below, as some keys mean more than their text to a script.
Json OutputCurvesJson(const RecordedRun& run) {
  Json outputs = Json::array();
  for (const auto& [net, curves] : run.test_outputs) {
    for (const auto& [name, curve] : curves) {
      outputs.push_back({{"name", net == 0 ? name : fmt::format("{} (test net {})", name, net)},
                         {"phase", "test"},
                         {"points", CurveJson(curve)}});
    }
  }
  for (const auto& [name, curve] : run.train_outputs) {
    outputs.push_back({{"name", name}, {"phase", "train"}, {"points", CurveJson(curve)}});
  }
  return outputs;
}

// [[field, value], ...], without the nets that the solver holds.
Json SettingsJson(const RecordedDefinition& definition) {
  SolverParameter solver;
  ParsePrototxt(definition.text, &solver, definition.file);
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseUtf8StringEscaping(true);
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  solver.GetReflection()->ListFields(solver, &fields);
  Json settings = Json::array();
  for (const auto* field : fields) {
    if (field->message_type() == NetParameter::descriptor()) {
      continue;
    }
    const bool repeated = field->is_repeated();
    std::vector<std::string> values(repeated ? solver.GetReflection()->FieldSize(solver, field)
                                             : 1);
    for (size_t i = 0; i < values.size(); ++i) {
      printer.PrintFieldValueToString(solver, field, repeated ? static_cast<int>(i) : -1,
                                      &values[i]);
    }
    if (const std::string text = fmt::format("{}", fmt::join(values, ", ")); !text.empty()) {
      settings.push_back(Json::array({field->name(), text}));
    }
  }
  return settings;
}

Json ValueJson(const NetSketch& net) {
  Json layers = Json::array();
  const std::vector<int> counts = CountsWhenCondensed(net);
  for (const LayerSketch& layer : net.layers) {
    layers.push_back({{"name", layer.name},
                      {"type", layer.type},
                      {"options", layer.options},
                      {"shape", layer.top_shapes.empty() ? "" : ShapeLabel(layer.top_shapes[0])},
                      {"parameters", layer.parameters},
                      {"flops", layer.flops},
                      {"count", counts[layers.size()]}});
  }
  return layers;
}

Json ValueJson(const std::string& svg) { return DataUrl("image/svg+xml", svg); }

Json ValueJson(const LayerTimes& times) {
  Json steps = Json::array();
  for (const LayerTimes::Step& step : times.steps) {
    steps.push_back({{"name", step.name},
                     {"forward", Rounded(step.forward)},
                     {"backward", Rounded(step.backward)}});
  }
  return {{"steps", steps}, {"machine", times.machine}};
}

Json ValueJson(const ReviewedSnapshot& snapshot) { return ReviewJson(snapshot); }

template <typename Value>
Json PartJson(const PagePart<Value>& part) {
  return {{"value", part.value ? ValueJson(*part.value) : Json()}, {"trouble", part.trouble}};
}

Json RunJson(const RunFindings& findings) {
  const RecordedRun& run = findings.run;
  return {{"name", findings.name},
          {"netName", run.net_name},
          {"status", run.status},
          {"error", run.error},
          {"startTime", run.start_time},
          {"sessions", run.sessions},
          {"seconds", run.seconds},
          {"iteration", run.iteration},
          {"maxIter", run.max_iter},
          {"batchSize", run.batch_size},
          {"settings", SettingsJson(run.solver)},
          {"loss", CurveJson(run.loss)},
          {"rate", CurveJson(run.rate)},
          {"speed", CurveJson(run.speed)},
          {"outputs", OutputCurvesJson(run)},
          {"net", PartJson(findings.net)},
          {"drawing", PartJson(findings.drawing)},
          {"times", PartJson(findings.times)},
          {"review", PartJson(findings.review)}};
}

}  // namespace

std::string ReportPage(const std::vector<RunFindings>& runs) {
  Json json = Json::array();
  for (const RunFindings& run : runs) {
    json.push_back(RunJson(run));
  }
  // With no "<" in it, nothing in the data can end its element.
  std::string data;
  for (const char c : JsonLine(json)) {
    data += c == '<' ? "\\u003c" : std::string(1, c);
  }
  std::string page = PageTemplate();
  return page.replace(page.find(kPlaceOfData), kPlaceOfData.size(), data);
}

}  // namespace caffe
