#include "io/file.hpp"
#include "test/tools/small_files.hpp"

namespace caffe {
namespace {

const std::string kTrain = "doppio train --solver=solver.prototxt ";

TEST_F(CommandTest, TrainLogsCaffesLinesAndPrintsTheLastTest) {
  const Outcome outcome = Shell(kTrain);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasAll("] Solving Small", "] Iteration 10, Testing net (#0)",
                                  "Test net output #0: accuracy = 1", "] Iteration 10, lr = 0.1",
                                  "] Optimization Done."));
  EXPECT_THAT(outcome.err, testing::Not(HasAll("\r")));
  EXPECT_THAT(outcome.out, HasAll(Output("doppio test --model=train.prototxt "
                                         "--weights=net_iter_20.caffemodel --iterations=2")));
}

TEST_F(CommandTest, TrainRepeatsWithASeedAndResumes) {
  Output(kTrain + "--seed=3");
  const std::string weights = ReadFile("net_iter_20.caffemodel");
  for (const char* flags : {"--seed=3", "--snapshot=net_iter_10.solverstate"}) {
    Output("rm net_iter_20.*; " + kTrain + flags);
    EXPECT_EQ(ReadFile("net_iter_20.caffemodel"), weights) << flags;
  }
  Output(kTrain + "--seed=4");
  EXPECT_NE(ReadFile("net_iter_20.caffemodel"), weights);
}

TEST_F(CommandTest, TrainStartsFromTheWeightsGiven) {
  EXPECT_THAT(Shell(kTrain + "--weights=weights.npz").err,
              HasAll("Test net output #1: loss = 0.313262"));
}

TEST_F(CommandTest, TrainDrawsABarOnATerminal) {
  const std::string screen = Output("TERM=xterm script -qec '" + kTrain + "' /dev/null");
  EXPECT_THAT(screen, HasAll("/20", "loss ", "accuracy 1", "net_iter_20.caffemodel"));
  EXPECT_THAT(screen, testing::Not(HasAll("Train net output")));
}

TEST_F(CommandTest, SignalsLeaveASnapshot) {
  Output("sed -i 's/max_iter: 20/max_iter: 2000000000/; s/snapshot: 10//' solver.prototxt");
  for (const char* signal : {"TERM", "INT"}) {
    EXPECT_THAT(Output("rm -f net_iter_*; : >log\n" + kTrain + "2>log &\n" +
                       "until grep -q 'Iteration 10' log || ! kill -0 $!; do sleep 0.01; done\n" +
                       "kill -" + signal + " $! && wait $! && ls net_iter_*"),
                HasAll(".caffemodel", ".solverstate"))
        << signal;
  }
}

TEST_F(CommandTest, ASchedulersWarningLeavesASnapshotAndAFailure) {
  const Outcome outcome =
      Shell(": >log\n" + kTrain + R"(--set max_iter=2000000000 --set snapshot=0 2>log &
      until grep -q 'Iteration 10' log || ! kill -0 $!; do sleep 0.01; done
      kill -USR1 $!; wait $!)");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(ReadFile("log"), HasAll(".solverstate", "error: SIGUSR1 stopped the run"));
}

TEST_F(CommandTest, AnInterruptedRunOutlivesItsReaderAndPrintsNoResult) {
  Output("sed -i 's/max_iter: 20/max_iter: 2000000000/; s/snapshot: 10//' solver.prototxt");
  // It next logs once it is interrupted, and by then nobody reads.
  Output(
      "sed -i 's/display: 10//; s/test_interval: 10/test_interval: 2000000000/' solver.prototxt");
  EXPECT_EQ(Output("mkfifo pipe\n" + kTrain + "2>pipe &\n" +
                   "grep -q 'output #1' pipe; kill -INT $!; wait $!"),
            "");
  EXPECT_THAT(Output("ls net_iter_*"), HasAll(".caffemodel", ".solverstate"));
}

}  // namespace
}  // namespace caffe
