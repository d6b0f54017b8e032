#include "report/drawing.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <fmt/format.h>

#include "report/printable.hpp"

namespace caffe {
namespace {

constexpr size_t kLongestLabel = 60;
constexpr size_t kFoldedPerLine = 4;

struct BoxColors {
  const char* fill;
  const char* border;
};

struct LayerBox {
  const LayerSketch* layer;
  std::vector<std::string> folded = {};  // The types of the layers that run in place after it.
  int depth = 0;                         // The arrows on the longest path to it.
  int deepest_source = -1;
  bool on_trunk = false;
};

// A blob's value, from the layer that makes it until another replaces it.
struct BlobValue {
  int box;
  std::string label;
  int readers = 0;
};

struct BlobArrow {
  int from;
  int to;
  std::string label;
};

struct NetDiagram {
  std::vector<LayerBox> boxes;
  std::vector<BlobArrow> arrows;
  std::map<std::string, BlobValue> values;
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

std::string Shortened(const std::string& name) {
  return name.size() <= kLongestLabel ? name : name.substr(0, kLongestLabel) + "…";
}

BoxColors ColorsOf(const LayerSketch& layer) {
  const auto is = [&](std::initializer_list<const char*> words) {
    return std::any_of(words.begin(), words.end(),
                       [&](const char* word) { return layer.type.find(word) != string::npos; });
  };
  if (layer.bottoms.empty()) {
    return {"#e3f5e8", "#4fa56b"};
  }
  if (is({"Loss", "Accuracy", "Evaluate"})) {
    return {"#fde7e9", "#dc6674"};
  }
  if (is({"onvolution"})) {
    return {"#e4eefd", "#5b8fe0"};
  }
  if (is({"InnerProduct", "Embed", "LSTM", "RNN", "Attention", "MatMul"})) {
    return {"#eee8fc", "#9177d9"};
  }
  if (is({"Pooling", "SPP", "Upsample", "Interp"})) {
    return {"#dff5f5", "#3fa7a7"};
  }
  if (layer.bottoms.size() > 1) {
    return {"#fff2d9", "#dba032"};
  }
  return {"#f1f3f6", "#9aa3b2"};
}

// The blob's shape, after its name unless that is its layer's.
std::string BlobLabel(const LayerSketch& layer, size_t top) {
  const std::string name = layer.tops[top] == layer.name ? "" : Shortened(layer.tops[top]);
  const std::string shape = top < layer.top_shapes.size() ? ShapeLabel(layer.top_shapes[top]) : "";
  return name + (name.empty() || shape.empty() ? "" : "  ") + shape;
}

bool FoldsIntoItsSource(const LayerSketch& layer, const NetDiagram& diagram) {
  if (layer.bottoms.size() != 1 || layer.tops != layer.bottoms) {
    return false;
  }
  const auto value = diagram.values.find(layer.bottoms[0]);
  return value != diagram.values.end() && value->second.readers == 0 &&
         diagram.boxes[value->second.box].layer->tops.size() == 1;
}

void AddBox(const LayerSketch& layer, NetDiagram* diagram) {
  const int index = diagram->boxes.size();
  LayerBox box = {&layer};
  for (const std::string& bottom : layer.bottoms) {
    const auto found = diagram->values.find(bottom);
    if (found == diagram->values.end()) {
      continue;
    }
    BlobValue& value = found->second;
    diagram->arrows.push_back({value.box, index, value.label});
    ++value.readers;
    if (diagram->boxes[value.box].depth >= box.depth) {
      box.depth = diagram->boxes[value.box].depth + 1;
      box.deepest_source = value.box;
    }
  }
  diagram->boxes.push_back(box);
  for (size_t top = 0; top < layer.tops.size(); ++top) {
    diagram->values.insert_or_assign(layer.tops[top], BlobValue{index, BlobLabel(layer, top)});
  }
}

// The longest path, which is drawn as a straight line.
void MarkTrunk(std::vector<LayerBox>* boxes) {
  const auto shallower = [](const LayerBox& a, const LayerBox& b) { return a.depth < b.depth; };
  const auto deepest = std::max_element(boxes->rbegin(), boxes->rend(), shallower);
  for (int i = boxes->rend() - deepest - 1; i >= 0; i = (*boxes)[i].deepest_source) {
    (*boxes)[i].on_trunk = true;
  }
}

NetDiagram DiagramOf(const NetSketch& net) {
  NetDiagram diagram;
  for (const LayerSketch& layer : net.layers) {
    if (FoldsIntoItsSource(layer, diagram)) {
      diagram.boxes[diagram.values.at(layer.bottoms[0]).box].folded.push_back(layer.type);
    } else {
      AddBox(layer, &diagram);
    }
  }
  MarkTrunk(&diagram.boxes);
  return diagram;
}

std::string SmallRow(const std::string& text, const char* color) {
  return fmt::format(R"(<tr><td><font point-size="9" color="{}">{}</font></td></tr>)", color,
                     LabelText(text));
}

std::string BoxStatement(int index, const LayerBox& box) {
  const LayerSketch& layer = *box.layer;
  std::string rows = fmt::format("<tr><td><b>{}</b></td></tr>", LabelText(Shortened(layer.name)));
  rows += SmallRow(Shortened(layer.type + (layer.options.empty() ? "" : " ") + layer.options),
                   "#2f3847");
  for (size_t i = 0; i < box.folded.size(); i += kFoldedPerLine) {
    const auto end = box.folded.begin() + std::min(i + kFoldedPerLine, box.folded.size());
    rows += SmallRow(Shortened(fmt::format("+ {}", fmt::join(box.folded.begin() + i, end, " + "))),
                     "#667085");
  }
  const BoxColors colors = ColorsOf(layer);
  return fmt::format(
      "  n{} [fillcolor=\"{}\" color=\"{}\"{} label=<<table border=\"0\" cellspacing=\"0\" "
      "cellpadding=\"1\">{}</table>>]\n",
      index, colors.fill, colors.border, box.on_trunk ? " group=trunk" : "", rows);
}

std::string ArrowStatements(const NetDiagram& diagram) {
  // A blob with several readers is labelled once, on the trunk if it runs there.
  std::vector<BlobArrow> arrows = diagram.arrows;
  const auto on_trunk = [&](const BlobArrow& arrow) {
    const LayerBox& reader = diagram.boxes[arrow.to];
    return reader.on_trunk && reader.deepest_source == arrow.from;
  };
  std::stable_partition(arrows.begin(), arrows.end(), on_trunk);
  std::set<std::pair<int, std::string>> labelled;
  std::string text;
  for (const BlobArrow& arrow : arrows) {
    const bool first = !arrow.label.empty() && labelled.emplace(arrow.from, arrow.label).second;
    text +=
        fmt::format("  n{} -> n{} [weight={}{}]\n", arrow.from, arrow.to, on_trunk(arrow) ? 50 : 1,
                    first ? fmt::format(" label=<  {} >", LabelText(arrow.label)) : "");
  }
  return text;
}

// An arrow to each blob that nothing reads, if there is anything to say of it.
std::string OutputStatements(const NetDiagram& diagram) {
  std::string text;
  int count = 0;
  for (const auto& [name, value] : diagram.values) {
    if (value.readers == 0 && !value.label.empty()) {
      text += fmt::format(
          "  out{0} [shape=plain style=\"\" fontsize=9 fontcolor=\"#667085\" label=<{1}>]\n"
          "  n{2} -> out{0}\n",
          count++, LabelText(value.label), value.box);
    }
  }
  return text;
}

}  // namespace

std::string DrawNet(const NetSketch& net, const std::string& direction) {
  const NetDiagram diagram = DiagramOf(net);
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
  for (size_t i = 0; i < diagram.boxes.size(); ++i) {
    dot += BoxStatement(i, diagram.boxes[i]);
  }
  return dot + ArrowStatements(diagram) + OutputStatements(diagram) + "}\n";
}

}  // namespace caffe
