#include "framework/running/explain.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/definition/describe.hpp"
#include "framework/running/tracing.hpp"
#include "graph/passes/place.hpp"
#include "graph/print.hpp"

namespace caffe {
namespace {

// An opaque layer has no programs, nor have layers whose shapes wait for data. A segment that
// nothing trains has no backward one.
struct CompiledPiece {
  Step layers;
  std::shared_ptr<ForwardProgram> forward = nullptr;
  std::shared_ptr<BackwardProgram> backward = nullptr;
};

template <typename Dtype>
bool IsForeseeable(const Segment<Dtype>& segment) {
  return !segment.members.front().lowerable->reads_data() &&
         std::none_of(segment.blobs.begin(), segment.blobs.end(), [](const Blob<Dtype>* blob) {
           return blob->shape_knowledge() == ShapeKnowledge::kNothing;
         });
}

template <typename Dtype>
vector<CompiledPiece> CompileAll(const Runner<Dtype>& runner) {
  CompileOptions options = runner.options();
  options.keeps_stages = true;
  vector<CompiledPiece> pieces;
  for (const Step layers : runner.PiecesOf(0, runner.parts().wiring.layer_count() - 1)) {
    CompiledPiece& piece = pieces.emplace_back(CompiledPiece{layers});
    if (!runner.parts().facts[layers.first].lowers) {
      continue;
    }
    Segment<Dtype> segment = runner.ForwardSegment(layers);
    if (!IsForeseeable(segment)) {
      continue;
    }
    InSegment(runner.parts(), layers.first, segment, [&] {
      piece.forward = CompileForward(TraceLayers(&segment), segment.roles, options);
      if (piece.forward->expects_backward) {
        piece.backward = CompileBackward(*piece.forward, 0, layers.last - layers.first,
                                         segment.roles.data(), &segment.current_layer);
      }
    });
  }
  return pieces;
}

vector<int> PortsOf(const CompiledPass& pass, Port::Kind kind) {
  vector<int> ports;
  for (size_t port = 0; port < pass.ports.size(); ++port) {
    if (pass.ports[port].kind == kind) {
      ports.push_back(static_cast<int>(port));
    }
  }
  return ports;
}

// The values that the forward program made for the tape, and that the backward one frees.
vector<int> ConsumedValues(const ForwardProgram& forward) {
  vector<int> values;
  for (const ForwardProgram::TapeEntry& entry : forward.tape) {
    if (forward.options.consumes_tape && forward.trace.graph.producer(entry.value) >= 0) {
      values.push_back(entry.value);
    }
  }
  return values;
}

// For each slot of the layers: a blob's name, or LAYER.I for a weight.
template <typename Dtype>
vector<string> SlotNames(const NetParts<Dtype>& parts, Step layers) {
  vector<string> names;
  for (int layer = layers.first; layer <= layers.last; ++layer) {
    for (const auto* blobs : {&parts.wiring.bottoms[layer], &parts.wiring.tops[layer]}) {
      for (const int blob : *blobs) {
        names.push_back(ForTerminal(parts.wiring.blob_names[blob]));
      }
    }
    for (size_t i = 0; i < parts.layers[layer]->blobs().size(); ++i) {
      names.push_back(fmt::format("{}.{}", ForTerminal(parts.definition(layer).name()), i));
    }
  }
  return names;
}

string PortName(Port port, const vector<string>& slots) {
  switch (port.kind) {
    case Port::kData:
    case Port::kWeight:
      return slots[port.index];
    case Port::kDiff:
    case Port::kWeightGradient:
      return slots[port.index] + ".diff";
    case Port::kState:
      return "state";
    case Port::kTape:
      return "tape";
    default:
      return "nothing";
  }
}

string SourceName(InputSource source, const vector<string>& slots) {
  if (source.kind == InputSource::kState || source.kind == InputSource::kTape) {
    return "";
  }
  return slots[source.index] + (source.kind == InputSource::kDiff ? ".diff" : "");
}

template <typename Dtype>
string DescribeStages(const NetParts<Dtype>& parts, const CompiledPiece& piece,
                      const CompiledPass& pass, const char* direction) {
  const vector<string> slots = SlotNames(parts, piece.layers);
  std::unordered_map<int, InputSource> sources = piece.forward->trace.sources;
  for (size_t i = 0; i < pass.sources.size(); ++i) {
    sources.emplace(pass.program.inputs()[i].value, pass.sources[i]);
  }
  const auto of_input = [&](int value) {
    return sources.count(value) > 0 ? SourceName(sources.at(value), slots) : "";
  };
  const auto of_port = [&](int port) { return PortName(pass.ports[port], slots); };
  const auto of_origin = [&](graph::Origin origin) {
    const string& first = parts.definition(piece.layers.first + origin.first).name();
    const string& last = parts.definition(piece.layers.first + origin.last).name();
    return ForTerminal(origin.first == origin.last ? first : first + " to " + last);
  };
  string text;
  const auto add = [&](const char* name, const graph::Graph& graph, bool lifetimes) {
    text += fmt::format("== {}, {}, after {}\n{}\n",
                        of_origin({0, piece.layers.last - piece.layers.first}), direction, name,
                        graph::Print(graph, {of_input, of_port, of_origin}, lifetimes));
  };
  for (const Stage& stage : pass.stages) {
    add(stage.pass, stage.graph, /*lifetimes=*/false);
  }
  add("place", pass.stages.back().graph, /*lifetimes=*/true);
  return text;
}

}  // namespace

template <typename Dtype>
vector<Step> StepsOf(const Runner<Dtype>& runner) {
  vector<int> reach(
      runner.parts().wiring.layer_count());  // The last layer that each is fused with.
  for (const CompiledPiece& piece : CompileAll(runner)) {
    if (piece.forward != nullptr) {
      for (const graph::Program::Step& step : piece.forward->program.steps()) {
        int& last = reach[piece.layers.first + step.origin.first];
        last = std::max(last, piece.layers.first + step.origin.last);
      }
    }
  }
  vector<Step> steps;
  for (int layer = 0; layer < static_cast<int>(reach.size()); ++layer) {
    if (steps.empty() || steps.back().last < layer) {
      steps.push_back({layer, layer});
    }
    steps.back().last = std::max(steps.back().last, reach[layer]);
  }
  return steps;
}

template <typename Dtype>
size_t PlannedBytes(const Runner<Dtype>& runner, const Context& context) {
  const NetParts<Dtype>& parts = runner.parts();
  int64_t held = 0;
  int64_t peak = 0;
  const auto add = [&](graph::Footprint footprint) {
    peak = std::max(peak, held + footprint.peak);
    held += footprint.at_end;
  };
  const vector<CompiledPiece> pieces = CompileAll(runner);
  for (const CompiledPiece& piece : pieces) {
    if (piece.forward != nullptr) {
      add(graph::EstimateMemory(piece.forward->stages.back().graph, context, {},
                                PortsOf(*piece.forward, Port::kNothing)));
      continue;
    }
    for (const Blob<Dtype>* top : parts.tops[piece.layers.first]) {
      const auto bytes = static_cast<int64_t>(top->dims().count() * sizeof(Dtype));
      add({bytes, bytes});
    }
  }
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
    if (piece->backward != nullptr) {
      add(graph::EstimateMemory(piece->backward->stages.back().graph, context,
                                ConsumedValues(*piece->forward),
                                PortsOf(*piece->backward, Port::kWeightGradient)));
    }
  }
  return peak;
}

template <typename Dtype>
string DescribePasses(const Runner<Dtype>& runner) {
  const vector<CompiledPiece> pieces = CompileAll(runner);
  string text;
  for (const CompiledPiece& piece : pieces) {
    const LayerParameter& first = runner.parts().definition(piece.layers.first);
    text += piece.forward != nullptr
                ? DescribeStages(runner.parts(), piece, *piece.forward, "forward")
                : fmt::format("== {} ({}), opaque\n\n", ForTerminal(first.name()),
                              ForTerminal(first.type()));
  }
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
    if (piece->backward != nullptr) {
      text += DescribeStages(runner.parts(), *piece, *piece->backward, "backward");
    }
  }
  return text;
}

template vector<Step> StepsOf(const Runner<float>&);
template vector<Step> StepsOf(const Runner<double>&);
template size_t PlannedBytes(const Runner<float>&, const Context&);
template size_t PlannedBytes(const Runner<double>&, const Context&);
template string DescribePasses(const Runner<float>&);
template string DescribePasses(const Runner<double>&);

}  // namespace caffe
