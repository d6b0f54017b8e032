// What libFuzzer calls. It passes over flags with two dashes, so those are ours:
//
//   --list            Print the names of the targets.
//   --target=NAME     Fuzz that one.
//   --prepare=FOLDER  Only write its seeds and its dictionary there.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <set>

#include <glog/logging.h>
#include <google/protobuf/text_format.h>

#include "base/check.hpp"
#include "base/limits.hpp"
#include "framework/registry.hpp"
#include "io/prototxt.hpp"
#include "layers/operators/table.hpp"
#include "test/fuzz/mutator.hpp"
#include "test/fuzz/targets.hpp"
#include "test/fuzz/text_mutator.hpp"
#include "test/layers/cases.hpp"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace caffe {
namespace {

const FuzzTarget* fuzzed = nullptr;

// The tests' table of layers, as nets.
Inputs& RowNets() {
  static Inputs nets;
  return nets;
}

void AddRowNet(const std::string& type, const std::string& options,
               const std::vector<Shape>& bottoms, int tops) {
  std::string inputs;
  std::string wires;
  for (size_t i = 0; i < bottoms.size(); ++i) {
    inputs +=
        fmt::format("input: 'x{}' input_shape {{ dim: [{}] }}\n", i, fmt::join(bottoms[i], ", "));
    wires += fmt::format("bottom: 'x{}' ", i);
  }
  for (int i = 0; i < tops; ++i) {
    wires += fmt::format("top: 'y{}' ", i);
  }
  RowNets().push_back(
      fmt::format("force_backward: true state {{ phase: TRAIN }} {}layer {{ type: '{}' {}{} }}",
                  inputs, type, wires, options));
}

// What strings may be changed to.
const std::vector<std::string>& Words() {
  static const std::vector<std::string> kWords = [] {
    if (fuzzed->name != "onnx") {
      std::vector<std::string> words = LayerRegistry<float>::LayerTypeList();
      words.insert(words.end(), {"bilinear", "gaussian", "msra", "positive_unitball", "xavier"});
      return words;
    }
    std::vector<std::string> words = {"Constant", "external", "length",    "location",
                                      "offset",   "value",    "SAME_UPPER"};
    for (const auto& [name, known] : operators::Operators()) {
      words.push_back(name);
      words.insert(words.end(), known.attributes.begin(), known.attributes.end());
    }
    return words;
  }();
  return kWords;
}

void WriteDictionary(const std::string& path) {
  std::set<std::string> entries = {
      "2147483647", "4294967296", "9223372036854775807", "1e39", "nan", "<f2", ">i2", "|b1",
      "True",       "BF16"};
  if (fuzzed->name == "text" || fuzzed->name == "nets") {
    const google::protobuf::FileDescriptor& schema = *NetParameter::descriptor()->file();
    for (int type = 0; type < schema.message_type_count(); ++type) {
      for (int field = 0; field < schema.message_type(type)->field_count(); ++field) {
        entries.insert(" " + schema.message_type(type)->field(field)->name() + ": ");
      }
    }
  }
  std::ofstream file(path);
  for (const std::string& entry : entries) {
    file << '"' << entry << "\"\n";
  }
}

void Prepare(const std::string& folder) {
  std::filesystem::create_directories(folder + "/seeds");
  std::filesystem::create_directories(folder + "/corpus");
  const Inputs seeds = Joined({fuzzed->seeds(), fuzzed->name == "nets" ? RowNets() : Inputs()});
  for (size_t i = 0; i < seeds.size(); ++i) {
    std::ofstream(fmt::format("{}/seeds/{}", folder, i), std::ios::binary) << seeds[i];
  }
  WriteDictionary(folder + "/dictionary");
}

std::optional<std::string> FlagValue(const std::vector<std::string>& words,
                                     const std::string& flag) {
  for (const std::string& word : words) {
    if (word.rfind(flag, 0) == 0) {
      return word.substr(flag.size());
    }
  }
  return std::nullopt;
}

// Returns the status to exit with, unless there is fuzzing to do.
std::optional<int> ApplyFlags(const std::vector<std::string>& words) {
  std::vector<std::string> names;
  for (const FuzzTarget& target : FuzzTargets()) {
    names.push_back(target.name);
    fuzzed = target.name == FlagValue(words, "--target=") ? &target : fuzzed;
  }
  if (FlagValue(words, "--list")) {
    fmt::print("{}\n", fmt::join(names, "\n"));
    return EXIT_SUCCESS;
  }
  if (fuzzed == nullptr) {
    fmt::print(stderr, "The targets are {}.\n", fmt::join(names, ", "));
    return EXIT_FAILURE;
  }
  if (const std::optional<std::string> folder = FlagValue(words, "--prepare=")) {
    Prepare(*folder);
    return EXIT_SUCCESS;
  }
  return std::nullopt;
}

// Nothing if the input is no message.
std::optional<std::string> WithChangedField(const std::string& input, unsigned seed) {
  const std::unique_ptr<google::protobuf::Message> message(fuzzed->schema->New());
  if (fuzzed->is_text ? !google::protobuf::TextFormat::ParseFromString(input, message.get())
                      : !message->ParsePartialFromString(input)) {
    return std::nullopt;
  }
  Mutator(Words(), seed).Mutate(message.get());
  return fuzzed->is_text ? message->ShortDebugString() : message->SerializePartialAsString();
}

}  // namespace

bool AddLayerCases(std::initializer_list<LayerCase> cases) {
  for (const LayerCase& row : cases) {
    std::vector<Shape> shapes(row.bottoms.size());
    std::transform(row.bottoms.begin(), row.bottoms.end(), shapes.begin(),
                   [](const Bottom& bottom) { return bottom.shape; });
    AddRowNet(row.type, row.options, shapes, row.tops);
  }
  return true;
}

bool AddRefusedCases(std::initializer_list<RefusedCase> cases) {
  for (const RefusedCase& row : cases) {
    AddRowNet(row.type, row.options, row.bottoms, row.tops);
  }
  return true;
}

extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  FLAGS_minloglevel = google::GLOG_FATAL;
  google::protobuf::SetLogHandler(nullptr);
  SetMemoryLimit(kFuzzMemory);
  if (const std::optional<int> status = ApplyFlags({*words, *words + *count})) {
    std::exit(*status);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  fuzzed->run({data, size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  if ((fuzzed->schema != nullptr || fuzzed->is_text) && seed % 4 != 0) {
    const std::string input(data, data + size);
    const std::optional<std::string> changed =
        fuzzed->schema != nullptr ? WithChangedField(input, seed) : WithChangedText(input, seed);
    if (changed && changed->size() <= most) {
      std::copy(changed->begin(), changed->end(), data);
      return changed->size();
    }
  }
  return LLVMFuzzerMutate(data, size, std::min(most, 2 * size + 64));
}

}  // namespace caffe
