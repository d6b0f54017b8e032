#include "report/drawing.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <fmt/format.h>

#include "report/condensing.hpp"
#include "report/frames.hpp"
#include "report/printable.hpp"

namespace caffe {
namespace {

constexpr size_t kFoldedPerLine = 4;

struct BoxColors {
  const char* fill;
  const char* border;
};

// For a label in Graphviz's HTML, which still expands a backslash.
std::string LabelText(const std::string& text) {
  static const std::map<char, const char*> kEscapes = {
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\\', "\\\\"}};
  std::string escaped;
  for (const char c : Printable(text)) {
    escaped += kEscapes.count(c) > 0 ? kEscapes.at(c) : std::string(1, c);
  }
  return escaped.empty() ? " " : escaped;
}

BoxColors ColorsOf(const DiagramBox& box) {
  const LayerSketch& layer = *box.layers[0];
  const auto is = [&](std::initializer_list<const char*> words) {
    return std::any_of(words.begin(), words.end(),
                       [&](const char* word) { return layer.type.find(word) != string::npos; });
  };
  if (layer.bottoms.empty() && !layer.is_operator) {
    return {"#e3f5e8", "#4fa56b"};
  }
  if (is({"Loss", "Accuracy", "IoU", "Evaluate"})) {
    return {"#fde7e9", "#dc6674"};
  }
  if (is({"onvolution"}) || (layer.is_operator && is({"Conv"}))) {
    return {"#e4eefd", "#5b8fe0"};
  }
  if (is({"InnerProduct", "Embed", "LSTM", "RNN", "Attention", "MatMul", "Gemm", "GRU"}) ||
      (layer.is_operator && layer.has_weights && is({"Gather"}))) {
    return {"#eee8fc", "#9177d9"};
  }
  if (is({"Pool", "SPP", "Upsample", "Interp", "Resize"})) {
    return {"#dff5f5", "#3fa7a7"};
  }
  if (box.bottoms.size() > 1) {
    return {"#fff2d9", "#dba032"};
  }
  return {"#f1f3f6", "#9aa3b2"};
}

// For each box on the longest path, which is drawn as a straight line, the box before it or -1.
std::map<int, int> TrunkOf(const Diagram& diagram) {
  const std::vector<int> depths = DepthsOf(diagram);
  std::map<int, int> trunk;
  const auto deepest = std::max_element(depths.rbegin(), depths.rend());
  for (int box = static_cast<int>(depths.rend() - deepest) - 1; box >= 0; box = trunk[box]) {
    const std::vector<BoxTop>& bottoms = diagram.boxes[box].bottoms;
    const auto source = std::max_element(bottoms.begin(), bottoms.end(), [&](BoxTop a, BoxTop b) {
      return depths[a.box] < depths[b.box];
    });
    trunk[box] = source != bottoms.end() ? source->box : -1;
  }
  return trunk;
}

std::string SmallRow(const std::string& text, const char* color) {
  return fmt::format(R"(<tr><td><font point-size="9" color="{}">{}</font></td></tr>)", color,
                     LabelText(text));
}

// A few to a row, each row beginning with `lead`.
std::string TypeRows(const std::vector<std::string>& types, const char* lead, const char* between) {
  std::string rows;
  for (size_t i = 0; i < types.size(); i += kFoldedPerLine) {
    const auto end = types.begin() + std::min(i + kFoldedPerLine, types.size());
    rows +=
        SmallRow(Shortened(fmt::format("{}{}", lead, fmt::join(types.begin() + i, end, between))),
                 "#667085");
  }
  return rows;
}

std::string BoxRows(const DiagramBox& box, size_t prefix) {
  std::vector<std::string> types;
  for (const LayerSketch* layer : box.layers) {
    if (!box.is_summary || std::count(types.begin(), types.end(), layer->type) == 0) {
      types.push_back(layer->type);
    }
  }
  if (box.is_summary) {
    return SmallRow(fmt::format("{} layers without weights", box.layers.size()), "#2f3847") +
           TypeRows(types, "", ", ");
  }
  const LayerSketch& layer = *box.layers[0];
  return fmt::format("<tr><td><b>{}</b></td></tr>",
                     LabelText(Shortened(layer.name.substr(prefix)))) +
         SmallRow(Shortened(layer.type + (layer.options.empty() ? "" : " ") + layer.options),
                  "#2f3847") +
         TypeRows({types.begin() + 1, types.end()}, "+ ", " + ");
}

std::string BoxStatement(int index, const DiagramBox& box, size_t prefix, bool on_trunk) {
  const BoxColors colors = box.is_summary ? BoxColors{"#ffffff", "#9aa3b2"} : ColorsOf(box);
  return fmt::format(
      "  n{} [fillcolor=\"{}\" color=\"{}\"{} label=<<table border=\"0\" cellspacing=\"0\" "
      "cellpadding=\"1\">{}</table>>]\n",
      index, colors.fill, colors.border, on_trunk ? " group=trunk" : "", BoxRows(box, prefix));
}

std::string FrameStatements(const Diagram& diagram, const std::vector<std::string>& prefixes,
                            const EntryPoints& points) {
  std::vector<std::string> members(diagram.repeats.size());
  for (const auto& [key, point] : points) {
    members[std::get<0>(key)] +=
        " " + point + R"( [shape=point width=0.06 height=0.06 color="#8a94a6"])";
  }
  for (size_t i = 0; i < diagram.boxes.size(); ++i) {
    if (const int frame = diagram.boxes[i].frame; frame != kNoFrame) {
      members[frame] += fmt::format(" n{}", i);
    }
  }
  std::string text;
  for (size_t frame = 0; frame < members.size(); ++frame) {
    const std::string words = prefixes[frame].empty()
                                  ? ""
                                  : fmt::format(R"(<font point-size="11">{}…  </font>)",
                                                LabelText(Shortened(prefixes[frame])));
    text += fmt::format(
        "  subgraph cluster_{} {{ graph [label=<{}<b>× {}</b>> labeljust=r fontsize=17 margin=12 "
        "style=\"rounded,dashed,filled\" color=\"#667085\" fillcolor=\"#fafbfc\"]{} }}\n",
        frame, words, diagram.repeats[frame], members[frame]);
  }
  return text;
}

// A blob with several readers is labelled once, on the trunk if it runs there.
std::string ArrowStatements(const Diagram& diagram, const std::map<int, int>& trunk,
                            const EntryPoints& points) {
  std::set<std::pair<int, std::string>> labelled;
  std::set<std::string> reached;
  std::string text;
  const auto add = [&](BoxTop from, int to, int weight) {
    const std::string& label = diagram.boxes[from.box].tops[from.top].label;
    const bool first = !label.empty() && labelled.emplace(from.box, label).second;
    const std::string options = fmt::format(
        "weight={}{}", weight, first ? fmt::format(" label=<  {} >", LabelText(label)) : "");
    const auto point = points.find({diagram.boxes[to].frame, from.box, from.top});
    if (point == points.end()) {
      text += fmt::format("  n{} -> n{} [{}]\n", from.box, to, options);
      return;
    }
    if (reached.insert(point->second).second) {
      text += fmt::format("  n{} -> {} [{} arrowhead=none]\n", from.box, point->second, options);
    }
    text += fmt::format("  {} -> n{} [weight={}]\n", point->second, to, weight);
  };
  for (const bool on_trunk : {true, false}) {
    for (int to = 0; to < static_cast<int>(diagram.boxes.size()); ++to) {
      for (const BoxTop from : diagram.boxes[to].bottoms) {
        if (on_trunk == (trunk.count(to) > 0 && trunk.at(to) == from.box)) {
          add(from, to, on_trunk ? 50 : 1);
        }
      }
    }
  }
  return text;
}

// An arrow to each blob that nothing reads, if there is anything to say of it.
std::string OutputStatements(const Diagram& diagram) {
  std::map<std::string, std::pair<size_t, std::string>> outputs;
  for (size_t box = 0; box < diagram.boxes.size(); ++box) {
    for (const DiagramBlob& top : diagram.boxes[box].tops) {
      if (top.is_output && !top.label.empty()) {
        outputs[top.name] = {box, top.label};
      }
    }
  }
  std::string text;
  int count = 0;
  for (const auto& [name, output] : outputs) {
    text += fmt::format(
        "  out{0} [shape=plain style=\"\" fontsize=9 fontcolor=\"#667085\" label=<{1}>]\n"
        "  n{2} -> out{0}\n",
        count++, LabelText(output.second), output.first);
  }
  return text;
}

}  // namespace

std::string DrawNet(const NetSketch& net, const std::string& direction, DrawingDetail detail) {
  const Diagram diagram =
      detail == DrawingDetail::kCondensed ? Condensed(DiagramOf(net)) : DiagramOf(net);
  const std::map<int, int> trunk = TrunkOf(diagram);
  const std::vector<std::string> prefixes = SharedPrefixes(diagram);
  const EntryPoints points = EntryPointsOf(diagram);
  const std::string title =
      net.name.empty() ? ""
                       : fmt::format(" label=<<b>{}</b><br/> >", LabelText(Shortened(net.name)));
  std::string dot = fmt::format(R"(digraph net {{
  graph [rankdir={0} ranksep=0.22 nodesep=0.35 pad=0.25 labelloc=t{1}
         fontname="{2}" fontsize=15 fontcolor="#141a24"]
  node [shape=box style="rounded,filled" height=0 margin="0.14,0.05"
        fontname="{2}" fontsize=11 fontcolor="#141a24"]
  edge [color="#8a94a6" arrowsize=0.6 fontname="{2}" fontsize=9 fontcolor="#667085"]
)",
                                direction, title, "Helvetica,Arial,sans-serif");
  for (int i = 0; i < static_cast<int>(diagram.boxes.size()); ++i) {
    const DiagramBox& box = diagram.boxes[i];
    const size_t prefix = box.frame == kNoFrame ? 0 : prefixes[box.frame].size();
    dot += BoxStatement(i, box, prefix, trunk.count(i) > 0);
  }
  return dot + FrameStatements(diagram, prefixes, points) +
         ArrowStatements(diagram, trunk, points) + OutputStatements(diagram) + "}\n";
}

}  // namespace caffe
