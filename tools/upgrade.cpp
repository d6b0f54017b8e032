// Every command reads the old formats; these three rewrite a file in today's.
#include "io/upgrade.hpp"

#include <glog/logging.h>

#include "base/check.hpp"
#include "io/binary_proto.hpp"
#include "io/prototxt.hpp"
#include "tools/command.hpp"
#include "tools/output_files.hpp"

namespace caffe {
namespace {

// Caffe's tools upgrade a file in place, so these do too.
void WarnIfInPlace(const Operands& files) {
  LOG_IF(WARNING, Overwrites(files[1], files[0]))
      << "Rewriting " << files[0] << " in place. No copy of the old file is kept.";
}

void RunUpgradeNetText(const Operands& files) {
  WarnIfInPlace(files);
  WritePrototxt(ReadNet(files[0]), files[1]);
  fmt::print("Wrote {}\n", files[1]);
}

void RunUpgradeNetBinary(const Operands& files) {
  WarnIfInPlace(files);
  NetParameter net;
  ReadBinaryProto(files[0], &net);
  At(files[0], [&] { UpgradeNet(&net); });
  DOPPIO_REQUIRE(net.layer_size() > 0, "{}: this file holds no layers.", files[0]);
  WriteBinaryProto(net, files[1]);
  fmt::print("Wrote {}\n", files[1]);
}

void RunUpgradeSolverText(const Operands& files) {
  WarnIfInPlace(files);
  SolverParameter solver;
  ReadPrototxt(files[0], &solver);  // ReadSolver would add a snapshot_prefix.
  At(files[0], [&] { UpgradeSolver(&solver); });
  WritePrototxt(solver, files[1]);
  fmt::print("Wrote {}\n", files[1]);
}

const CommandRegistration kUpgradeNetTextCommand({
    "upgrade_net_proto_text",
    "Rewrite an old net definition in today's format",
    "OLD NEW",
    {},
    "old.prototxt new.prototxt",
    RunUpgradeNetText,
    "tools",
});

const CommandRegistration kUpgradeNetBinaryCommand({
    "upgrade_net_proto_binary",
    "Rewrite an old .caffemodel in today's format",
    "OLD NEW",
    {},
    "old.caffemodel new.caffemodel",
    RunUpgradeNetBinary,
    "tools",
});

const CommandRegistration kUpgradeSolverTextCommand({
    "upgrade_solver_proto_text",
    "Rewrite an old solver's settings in today's format",
    "OLD NEW",
    {},
    "old_solver.prototxt new_solver.prototxt",
    RunUpgradeSolverText,
    "tools",
});

}  // namespace
}  // namespace caffe
