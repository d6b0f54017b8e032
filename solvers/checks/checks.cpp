#include "solvers/checks/checks.hpp"

#include <glog/logging.h>

#include "base/text.hpp"
#include "solvers/checks/problems.hpp"

namespace caffe::checks {
namespace {

enum Verdict {
  kRefuse,  // The result would be wrong.
  kWarn,    // The result is what the files ask for, and what Caffe gives.
};

struct Row {
  Problems (*find)(const Job&);
  Verdict verdict;
  unsigned occasions;
};

constexpr unsigned kTraining = kFirstStep | kSolve;
constexpr unsigned kCommands = kTrainCommand | kTestCommand;

// Refusals come first, so that a job that cannot run gets one message.
constexpr Row kTable[] = {
    {UnmatchedWeightFiles, kRefuse, kTrainCommand},
    {NetsWithoutData, kRefuse, kCommands},
    {UntrainedTestLayers, kRefuse, kTrainCommand},
    {NoLength, kRefuse, kSolve},
    {RateOfZero, kRefuse, kFirstStep | kChangedOptions},
    {UnorderedSteps, kRefuse, kFirstStep | kChangedOptions},
    {NoGradients, kRefuse, kFirstStep},
    {MisplacedOptions, kRefuse, kTraining | kTestCommand | kOtherCommand},
    {OtherClassesInTests, kRefuse, kTraining},
    {TooFewScores, kRefuse, kTraining},
    {OnlyOneClass, kRefuse, kFirstStep},
    {OtherSplitInTests, kRefuse, kTraining},
    {OtherPreprocessingInTests, kRefuse, kFirstStep},
    {MissingFillers, kWarn, kFirstStep},
    {OptionsWithNoEffect, kWarn, kFirstStep},
    {NothingLeftToTrain, kWarn, kSolve},
    {ImagesSortedByClass, kWarn, kFirstStep | kTestCommand},
};

}  // namespace

void Check(const Job& job, unsigned occasions) {
  for (const Row& row : kTable) {
    if ((row.occasions & occasions) == 0) {
      continue;
    }
    for (const Error& problem : row.find(job)) {
      if (row.verdict == kRefuse) {
        throw Error(problem);
      }
      LOG_IF(WARNING, Caffe::root_solver()) << ForTerminal(problem.what());
    }
  }
}

}  // namespace caffe::checks
