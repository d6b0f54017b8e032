#include "solvers/saved_state.hpp"

#include <filesystem>

#include "base/check.hpp"
#include "io/binary_proto.hpp"
#include "io/blob_proto.hpp"
#include "io/file.hpp"
#include "io/hdf5.hpp"
#include "proto/caffe.pb.h"

namespace caffe {
namespace {

// Of Caffe's files, only weights are easily taken for a state.
void RequireState(bool has_iteration, const std::string& path) {
  DOPPIO_REQUIRE(has_iteration,
                 "{}: this is not a solver's state. To resume a run, give --snapshot its "
                 ".solverstate file. To start from a .caffemodel, use --weights.",
                 path);
}

std::string HistoryDataset(size_t index) { return fmt::format("history/{}", index); }

bool PathExists(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

}  // namespace

void WriteBinaryState(const SavedState& state, const std::string& path) {
  SolverState message;
  message.set_iter(state.iteration);
  message.set_learned_net(state.model);
  message.set_current_step(state.schedule_step);
  if (state.minimum_loss != SavedState::kNoLossYet) {
    message.set_minimum_loss(state.minimum_loss);
    message.set_iter_last_event(state.last_event);
  }
  for (const Tensor& history : state.history) {
    ToBlobProto(history, Tensor(), message.add_history());
  }
  WriteBinaryProto(message, path);
}

void WriteHdf5State(const SavedState& state, const std::string& path) {
  Hdf5Writer file(path);
  file.WriteInt("iter", state.iteration);
  file.WriteString("learned_net", state.model);
  file.WriteInt("current_step", state.schedule_step);
  if (state.minimum_loss != SavedState::kNoLossYet) {
    file.Write("minimum_loss", Tensor::Full({1}, ElementType::kFloat32, state.minimum_loss));
    file.WriteInt("iter_last_event", state.last_event);
  }
  file.MakeGroup("history");
  for (size_t i = 0; i < state.history.size(); ++i) {
    file.Write(HistoryDataset(i), state.history[i]);
  }
  file.Commit();
}

SavedState ReadBinaryState(const std::string& path) {
  SolverState message;
  ReadBinaryProto(path, &message);
  RequireState(message.has_iter(), path);
  SavedState state = {message.iter(), message.current_step(), message.learned_net(), {}};
  state.minimum_loss = message.minimum_loss();
  state.last_event = message.iter_last_event();
  for (const BlobProto& history : message.history()) {
    state.history.push_back(At(path, [&] { return DataOf(history); }));
  }
  return state;
}

SavedState ReadHdf5State(const std::string& path) {
  const Hdf5Reader file(path);
  RequireState(file.HasDataset("iter"), path);
  SavedState state = {file.ReadInt("iter"), file.ReadInt("current_step"), "", {}};
  if (file.HasDataset("learned_net")) {
    state.model = file.ReadString("learned_net");
  }
  if (file.HasDataset("minimum_loss")) {
    state.minimum_loss = static_cast<float>(file.Dataset("minimum_loss").Read().Item());
    state.last_event = file.ReadInt("iter_last_event");
  }
  const size_t count = file.List("history").size();
  for (size_t i = 0; i < count; ++i) {
    state.history.push_back(file.Dataset(HistoryDataset(i)).Read());
  }
  return state;
}

std::string FindState(const std::string& path) {
  return !PathExists(path) && PathExists(path + ".h5") ? path + ".h5" : FindFile(path, "");
}

std::string FindModel(const std::string& model, const std::string& state_path) {
  namespace fs = std::filesystem;
  const fs::path beside = fs::path(state_path).replace_filename(fs::path(model).filename());
  std::vector<std::string> candidates = {beside, model};
  const std::string extension = ".solverstate";
  if (const size_t at = state_path.rfind(extension); at != std::string::npos) {
    candidates.push_back(std::string(state_path).replace(at, extension.size(), ".caffemodel"));
  }
  for (const std::string& candidate : candidates) {
    if (PathExists(candidate)) {
      return candidate;
    }
  }
  Fail("{}: cannot find its weights, \"{}\". Put that file beside this one.", state_path, model);
}

}  // namespace caffe
