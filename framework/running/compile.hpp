// Compiles a trace to its forward and backward programs. Nothing here touches a blob.
//
// A forward program saves some of its values on a tape. A backward program consists of the gradient
// nodes, plus the forward nodes that recompute whatever those read and the tape lacks. This one
// mechanism handles an unexpected backward pass, a layer range that splits a fused node, and
// `recompute`.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "framework/running/program_cache.hpp"
#include "framework/running/roles.hpp"
#include "framework/running/trace.hpp"
#include "graph/program.hpp"

namespace caffe {

// A tape always holds a weight of up to this many elements, such as a scale for each channel, and
// copies it if its memory is exposed through a pointer. A larger one is never copied.
constexpr int64_t kLargestCopiedWeight = 4096;

struct CompileOptions {
  bool fuse = true;
  // Whether a backward pass may follow, even if the roles do not predict one.
  bool records_tape = true;
  // Whether a backward pass frees the tape as it goes, so that only one backward pass can run.
  bool consumes_tape = false;
  bool recompute = false;
  // Whether the programs keep their `stages`.
  bool keeps_stages = false;
};

// What a program does with the value of one of its Outputs.
struct Port {
  enum Kind {
    kData,            // Stores the value in the blob in slot `index`.
    kDiff,            //
    kWeight,          //
    kWeightGradient,  // Adds the value, or the product of two, to that blob's diff.
    kState,           // Calls state writer number `index`.
    kTape,            // Stores the value as tape entry number `index`.
    kNothing,         // The Output only keeps the value from being fused away.
  };
  Kind kind;
  int index;
};

// The graph after one pass.
struct Stage {
  const char* pass;
  graph::Graph graph;
};

struct CompiledPass {
  graph::Program program;
  std::vector<InputSource> sources;  // For each of the program's inputs.
  std::vector<Port> ports;
  std::vector<Stage> stages;
};

// Slots are numbered from the first slot of the program's first layer.
struct BackwardProgram : CompiledPass {
  std::vector<int> zero_diffs;   // Slots whose diff the program sets to zero.
  std::vector<int> stale_diffs;  // Slots whose diff is replaced, or is never read afterwards.
  std::vector<int> unfinished;  // After each step, the highest layer that has steps to come, or -1.
};

struct ForwardProgram : CompiledPass {
  struct TapeEntry {
    int value;
    int lowest_layer;  // No backward pass of layers below this one reads it.
    bool narrowed = false;
  };

  ForwardProgram(Trace trace, const CompileOptions& options);

  Trace trace;
  CompileOptions options;
  bool expects_backward = false;
  std::vector<TapeEntry> tape;
  std::unordered_map<int, int> tape_index;  // By value.
  ProgramCache<BackwardProgram> backward_programs;

  void PutOnTape(int value, int lowest_layer);
};

// `roles` has an entry for each slot.
std::shared_ptr<ForwardProgram> CompileForward(Trace trace, const std::vector<Roles>& roles,
                                               const CompileOptions& options);

// Compiles the backward pass of the trace's layers `first` to `last`, given the roles of their
// slots. While a layer is being compiled, `*current_layer` is its index counted from `first`.
std::shared_ptr<BackwardProgram> CompileBackward(const ForwardProgram& forward, int first, int last,
                                                 const Roles* roles, int* current_layer);

// The forward values that the backward pass of all the layers reads, excluding weights and views of
// those values. Throws if a layer has no gradient.
std::vector<int> ValuesForBackward(const Trace& trace, const std::vector<Roles>& roles,
                                   const CompileOptions& options);

}  // namespace caffe
