#include "solvers/snapshots/saved_state.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>

#include <zlib.h>

#include "base/check.hpp"
#include "framework/state_part.hpp"
#include "io/file.hpp"
#include "io/hdf5.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "kernels/context.hpp"

namespace caffe {
namespace {

constexpr const char* kChecksumPart = "model checksum";

// Of Caffe's files, weights are the most easily taken for a state.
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

uint64_t ChecksumOfFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> block(1 << 20);
  uLong sum = 0;
  do {
    file.read(block.data(), static_cast<std::streamsize>(block.size()));
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(block.data()), file.gcount());
  } while (file);
  return sum;
}

uLong AddBytes(uLong sum, const void* bytes, size_t count) {
  return count > 0 ? crc32_z(sum, static_cast<const Bytef*>(bytes), count) : sum;
}

uLong AddValues(uLong sum, const Tensor& values) {
  const Tensor plain = ReferenceContext().Plain(values);
  return AddBytes(sum, plain.raw_data(), plain.bytes());
}

// Of the history and the other parts, as values, so that it is the same in both formats.
uint64_t ChecksumOfState(const SavedState& state) {
  uLong sum = 0;
  for (const Tensor& history : state.history) {
    sum = AddValues(sum, history);
  }
  for (const StatePart& part : state.parts) {
    if (part.name() == kChecksumPart) {
      continue;
    }
    sum = AddBytes(sum, part.name().data(), part.name().size());
    sum = AddBytes(sum, part.integer().data(), part.integer_size() * sizeof(uint64_t));
    sum = AddBytes(sum, part.real().data(), part.real_size() * sizeof(double));
    for (const std::string& text : part.text()) {
      sum = AddBytes(sum, text.data(), text.size());
    }
    for (const BlobProto& blob : part.blob()) {
      sum = AddValues(sum, DataOf(blob));
    }
  }
  return sum;
}

bool Matches(const std::vector<StatePart>& parts, const std::string& model) {
  const StatePart* const part = FindPart(parts, kChecksumPart);
  return part == nullptr || IntegerOf(*part, 0) == ChecksumOfFile(model);
}

// The group has the part's arrays under "blob", and the rest in protobuf's encoding as "fields".
void WriteHdf5Part(const StatePart& part, const std::string& group, Hdf5Writer* file) {
  StatePart fields = part;
  fields.clear_blob();
  std::string bytes = fields.SerializeAsString();
  file->Write(group + "/fields", Tensor::Borrow(bytes.data(), {static_cast<int64_t>(bytes.size())},
                                                ElementType::kUint8));
  for (int i = 0; i < part.blob_size(); ++i) {
    file->Write(fmt::format("{}/blob/{}", group, i), DataOf(part.blob(i)));
  }
}

StatePart ReadHdf5Part(const Hdf5Reader& file, const std::string& group, const std::string& path) {
  const Tensor bytes = file.Dataset(group + "/fields").Read(ElementType::kUint8);
  StatePart part;
  DOPPIO_REQUIRE(
      part.ParseFromString(std::string(static_cast<const char*>(bytes.raw_data()), bytes.bytes())),
      "{}: its group \"{}\" is damaged.", path, group);
  const size_t blobs = file.HasGroup(group + "/blob") ? file.List(group + "/blob").size() : 0;
  for (size_t i = 0; i < blobs; ++i) {
    ToBlobProto(file.Dataset(fmt::format("{}/blob/{}", group, i)).Read(), Tensor(),
                part.add_blob());
  }
  return part;
}

}  // namespace

const StatePart* FindPart(const std::vector<StatePart>& parts, const std::string& name) {
  const auto found = std::find_if(parts.begin(), parts.end(),
                                  [&](const StatePart& part) { return part.name() == name; });
  return found != parts.end() ? &*found : nullptr;
}

void SetModel(const std::string& model, SavedState* state) {
  state->model = model;
  StatePart& part = state->parts.emplace_back();
  part.set_name(kChecksumPart);
  part.add_integer(ChecksumOfFile(model));
  part.add_integer(ChecksumOfState(*state));
}

void RequireAsSaved(const SavedState& state, const std::string& path) {
  const StatePart* const part = FindPart(state.parts, kChecksumPart);
  DOPPIO_REQUIRE(
      part == nullptr || At(path, [&] { return IntegerOf(*part, 1) == ChecksumOfState(state); }),
      "{}: the file fails its checksum, so it has changed since it was saved. Resume from another "
      "snapshot, or start from this one's .caffemodel with --weights.",
      path);
}

void RequireSavedTogether(const SavedState& state, const std::string& state_path,
                          const std::string& model) {
  DOPPIO_REQUIRE(Matches(state.parts, model),
                 "{}: the file fails its checksum, so it has changed since it was saved with {}. "
                 "If you have edited it, start from it with --weights.",
                 model, state_path);
}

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
  message.mutable_part()->Add(state.parts.begin(), state.parts.end());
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
  for (size_t i = 0; i < state.parts.size(); ++i) {
    WriteHdf5Part(state.parts[i], fmt::format("part/{}", i), &file);
  }
  file.Commit();
}

SavedState ReadBinaryState(const std::string& path) {
  SolverState message;
  ReadBinaryProto(path, &message);
  // A mean image also has numbers in the fields of `iter` and `current_step`.
  RequireState(message.has_iter() && (message.has_learned_net() || !message.history().empty()),
               path);
  SavedState state = {message.iter(), message.current_step(), message.learned_net(), {}};
  state.minimum_loss = message.minimum_loss();
  state.last_event = message.iter_last_event();
  for (const BlobProto& history : message.history()) {
    state.history.push_back(At(path, [&] { return DataOf(history); }));
  }
  for (StatePart& part : *message.mutable_part()) {
    state.parts.push_back(std::move(part));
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
  const size_t parts = file.HasGroup("part") ? file.List("part").size() : 0;
  for (size_t i = 0; i < parts; ++i) {
    state.parts.push_back(ReadHdf5Part(file, fmt::format("part/{}", i), path));
  }
  return state;
}

std::string FindState(const std::string& path) {
  const std::filesystem::path given = path;
  const std::string without_h5 =
      given.extension() == ".h5" ? path.substr(0, path.size() - 3) : path;
  for (const std::string& candidate :
       {path, path + ".h5", without_h5, path + ".solverstate", path + ".solverstate.h5"}) {
    if (std::error_code ignored;
        PathExists(candidate) && !is_directory(std::filesystem::path(candidate), ignored)) {
      return candidate;
    }
  }
  Fail(
      "cannot find the snapshot \"{}\". Give --snapshot a .solverstate file, or `latest` for the "
      "newest under snapshot_prefix.",
      path);
}

std::string FindModel(const std::string& model, const std::string& state_path,
                      const std::vector<StatePart>& parts) {
  namespace fs = std::filesystem;
  const fs::path beside = fs::path(state_path).replace_filename(fs::path(model).filename());
  std::vector<std::string> candidates = {beside, model};
  const std::string extension = ".solverstate";
  if (const size_t at = state_path.rfind(extension); at != std::string::npos) {
    candidates.push_back(std::string(state_path).replace(at, extension.size(), ".caffemodel"));
  }
  candidates.erase(std::remove_if(candidates.begin(), candidates.end(), std::not_fn(PathExists)),
                   candidates.end());
  DOPPIO_REQUIRE(!candidates.empty(),
                 "{}: cannot find its weights, \"{}\". Put that file beside this one.", state_path,
                 model);
  const auto is_beside = [&](const std::string& path) {
    std::error_code ignored;
    return fs::equivalent(path, beside, ignored);
  };
  if (std::all_of(candidates.begin(), candidates.end(), is_beside)) {
    return beside;  // There is no choice, so no need to read it.
  }
  const auto matching = std::find_if(candidates.begin(), candidates.end(),
                                     [&](const std::string& path) { return Matches(parts, path); });
  return matching != candidates.end() ? *matching : candidates[0];
}

}  // namespace caffe
