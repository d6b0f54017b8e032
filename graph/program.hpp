#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/function_ref.hpp"
#include "graph/passes/fold.hpp"

namespace caffe::graph {

// A graph compiled to a flat list of kernel calls. Each tensor is freed after its last reader. Only
// one thread at a time may run a program.
class Program {
 public:
  struct Input {
    int value;
    const Operation* takes_prepared;  // As ReaderOfPrepared gives it.
  };
  struct Step {
    std::shared_ptr<const Operation> op;
    Origin origin;
    int port = -1;  // Of an Output.
    // Positions among the operands of a run.
    Ids inputs;
    Ids outputs;
    Ids dropped;
    int memo = -1;  // For a folded step, the index of its cached results.
    bool feeds_only_memos = false;
    // The outputs that are held in bfloat16, and whether any input or output is.
    Ids narrow_outputs;
    bool has_narrow = false;
  };

  Program() = default;
  // The program detects a changed weight by the version of its operand.
  Program(const Graph& graph, Folded folded);

  // The values that the caller must supply.
  const std::vector<Input>& inputs() const { return inputs_; }
  const std::vector<Step>& steps() const { return steps_; }
  // How many operands a run holds, with the inputs.
  int operand_count() const { return operand_count_; }

  // `operands` has one entry for each of inputs(). `deliver` is called for each Output, and `done`
  // after every step, with its position.
  void Run(const Context& context, std::vector<Operand> operands,
           FunctionRef<void(int port, const Call& values)> deliver, FunctionRef<void(int)> done);

 private:
  struct Memo {
    uint64_t version = 0;
    Tensors results;
  };

  uint64_t VersionOfFoldedInputs(const std::vector<Operand>& operands) const;
  void Compute(const Step& step, const Call& call, bool memos_hold, std::vector<Operand>* operands);

  std::vector<Input> inputs_;
  std::vector<Step> steps_;
  std::vector<Memo> memos_;
  std::vector<int> folded_inputs_;  // The inputs that folded steps read.
  uint64_t memos_version_ = 0;      // Their version after a complete run; else 0.
  int operand_count_ = 0;
};

}  // namespace caffe::graph
