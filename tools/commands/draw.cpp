#include <set>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/definition/filter.hpp"
#include "io/atomic_file.hpp"
#include "io/file_kind.hpp"
#include "report/drawing.hpp"
#include "report/graphviz.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/nets/data_shapes.hpp"
#include "tools/nets/net_edits.hpp"
#include "tools/terminal/results.hpp"

DECLARE_string(output);

DEFINE_string(rankdir, "TB", "Which way the net runs: TB (top to bottom), BT, LR or RL");
DEFINE_bool(all_layers, false, "Draw every repeated block, and the layers for sizes and masks");

namespace caffe {
namespace {

NetSketch SketchWithShapesIfKnown(const NetParameter& definition) {
  try {
    NetParameter runnable = WithoutWriters(definition);
    ReplaceDataWithInputs(&runnable);
    const Net<float> net(runnable);
    return SketchOf(definition, &net);
  } catch (const Error& error) {
    if (FlagIsGiven("shape")) {
      throw;
    }
    LOG(WARNING) << ForTerminal(error.what(), "\n") << " The drawing has no shapes.";
    return SketchOf(definition, nullptr);
  }
}

void RunDraw(const Operands&) {
  const std::string extension = ExtensionOf(FLAGS_output);
  DOPPIO_REQUIRE(std::set<std::string>({".svg", ".png", ".pdf", ".dot"}).count(extension) > 0,
                 "--output takes a .svg, .png, .pdf or .dot file, not \"{}\".", FLAGS_output);
  DOPPIO_REQUIRE(std::set<std::string>({"TB", "BT", "LR", "RL"}).count(FLAGS_rankdir) > 0,
                 "--rankdir takes TB, BT, LR or RL, not \"{}\".", FLAGS_rankdir);
  const std::string dot =
      DrawNet(SketchWithShapesIfKnown(FilterByState(ReadModel(TEST))), FLAGS_rankdir,
              FLAGS_all_layers ? DrawingDetail::kAllLayers : DrawingDetail::kCondensed);
  WriteFileAtomically(FLAGS_output,
                      extension == ".dot" ? dot : RenderGraph(dot, extension.substr(1)));
  PrintLine("Wrote {}", FLAGS_output);
}

const CommandRegistration kDrawCommand({
    "draw",
    "Draw a net, through Graphviz",
    "--model=NET --output=FILE",
    {"model", "output: The drawing: a .svg, .png or .pdf file, or .dot for Graphviz's source",
     "rankdir", "all_layers", "shape", "fcn_crop", "phase", "stage", "level"},
    "--model=resnet50.prototxt --output=resnet50.svg",
    RunDraw,
});

}  // namespace
}  // namespace caffe
