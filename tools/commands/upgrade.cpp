// Every command reads the old formats; these three rewrite a file in today's.
#include "io/text/upgrade.hpp"

#include "base/check.hpp"
#include "io/input_guard.hpp"
#include "io/prototxt.hpp"
#include "io/weights/binary_proto.hpp"
#include "tools/command.hpp"
#include "tools/flags/output_format.hpp"
#include "tools/terminal/results.hpp"

namespace caffe {
namespace {

// Caffe's tools upgrade a file in place, so these do too, and keep the old one.
IfExists IfUpgradeExists(const std::string& output) {
  return InputGuard::WasRead(output) ? IfExists::kKeepBackup : IfExists::kReplace;
}

void WriteUpgradedText(const google::protobuf::Message& message, const std::string& output) {
  OutputFormat(output, {".prototxt", ".pbtxt", ".pt", ".txt"});
  WriteFileAtomically(output, ToPrototxt(message), IfUpgradeExists(output));
  PrintLine("Wrote {}", output);
}

void RunUpgradeNetText(const Operands& files) { WriteUpgradedText(ReadNet(files[0]), files[1]); }

void RunUpgradeNetBinary(const Operands& files) {
  OutputFormat(files[1], {".caffemodel", ".binaryproto", ".pb"});
  NetParameter net;
  ReadBinaryProto(files[0], &net);
  At(files[0], [&] { UpgradeNet(&net); });
  DOPPIO_REQUIRE(net.layer_size() > 0, "{}: this file holds no layers.", files[0]);
  WriteBinaryProto(net, files[1], IfUpgradeExists(files[1]));
  PrintLine("Wrote {}", files[1]);
}

void RunUpgradeSolverText(const Operands& files) {
  SolverParameter solver;
  ReadPrototxt(files[0], &solver);  // ReadSolver would add a snapshot_prefix.
  At(files[0], [&] { UpgradeSolver(&solver); });
  WriteUpgradedText(solver, files[1]);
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
