// `doppio train` under the real mpirun, on this machine.
#include "io/file.hpp"
#include "test/tools/small_files.hpp"

namespace caffe {
namespace {

// Open MPI names its files by process id, which sandboxes repeat, so they go in the test's folder;
// by way of /proc, as its sockets need a short path. The ranks talk through shared memory alone.
// Its modules leak, and are unloaded before LeakSanitizer could tell them by name.
std::string TrainOnRanks(int ranks) {
  return "HOME=$PWD TMPDIR=/proc/$$/cwd OMP_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0 mpirun "
         "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader "
         "--mca btl_vader_backing_directory /proc/$$/cwd -n " +
         std::to_string(ranks) + " doppio train --solver=solver.prototxt --seed=3 ";
}

int Occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

TEST_F(CommandTest, MpiRanksTrainAsThreadsDoAndOneOfThemReports) {
  const std::string results = Output("doppio train --solver=solver.prototxt --seed=3 --solvers=2");
  const std::string weights = ReadFile("net_iter_20.caffemodel");
  const Outcome outcome = Shell("rm net_iter_*; " + TrainOnRanks(2));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, results);
  EXPECT_EQ(ReadFile("net_iter_20.caffemodel"), weights);
  EXPECT_THAT(outcome.err, HasAll("2 ranks"));
  EXPECT_EQ(Occurrences(outcome.err, "Optimization Done."), 1);
}

TEST_F(CommandTest, AKilledRankEndsTheJobWhichResumesOnOtherRanks) {
  Output("sed -i 's/max_iter: 20/max_iter: 2000000000/' solver.prototxt");
  const Outcome killed = Shell(TrainOnRanks(2) + R"(2>log &
    until [ -e net_iter_20.solverstate ] || ! kill -0 $!; do sleep 0.01; done
    kill -KILL $(cut -d ' ' -f 2 /proc/$!/task/$!/children)
    wait $!)");
  EXPECT_NE(killed.status, 0);
  EXPECT_THAT(ReadFile("log"), HasAll("signal 9"));
  const Outcome resumed = Shell(R"(
    last=$(ls net_iter_*.solverstate | tr -dc '0-9\n' | sort -n | tail -n 1)
    sed -i "s/max_iter: 2000000000/max_iter: $((last + 10))/" solver.prototxt
    )" + TrainOnRanks(3) + "--snapshot=latest && test -e net_iter_$((last + 10)).caffemodel");
  EXPECT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_THAT(resumed.err, HasAll("Restoring previous solver status", "3 ranks"));
}

TEST_F(CommandTest, ASchedulersWarningToTheLauncherLeavesASnapshotAndOneError) {
  const Outcome outcome =
      Shell(": >log\n" + TrainOnRanks(2) + R"(--set max_iter=2000000000 --set snapshot=0 2>log &
      until grep -q 'Iteration 10' log || ! kill -0 $!; do sleep 0.01; done
      kill -USR1 $!; wait $!)");
  EXPECT_NE(outcome.status, 0);
  EXPECT_EQ(Output("ls net_iter_*.solverstate | wc -l"), "1\n");
  EXPECT_EQ(Occurrences(ReadFile("log"), "SIGUSR1 stopped the run"), 1) << ReadFile("log");
}

TEST_F(CommandTest, AnErrorOnAllRanksIsReportedOnce) {
  const Outcome outcome = Shell(TrainOnRanks(2) + "--weights=absent.caffemodel");
  EXPECT_NE(outcome.status, 0);
  EXPECT_EQ(Occurrences(outcome.err, "error: "), 1) << outcome.err;
}

TEST_F(CommandTest, ALauncherWithoutThePluginIsAnError) {
  const std::string train = "OMPI_COMM_WORLD_SIZE=2 ./alone train --solver=solver.prototxt";
  const Outcome outcome = Shell("cp $(which doppio) alone; " + train);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasAll("started 2 processes", "libdoppio_mpi.so", "DOPPIO_MPI=off"));
  Output("DOPPIO_MPI=off " + train);
}

TEST_F(CommandTest, AShellThatInheritsOnlyACountOfTasksTrainsAlone) {
  for (const std::string job : {"PMI_SIZE=4", "SLURM_STEP_NUM_TASKS=4",
                                "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SLURM_PTY_PORT=1"}) {
    Output(job + " doppio train --solver=solver.prototxt && rm net_iter_20.caffemodel");
  }
}

}  // namespace
}  // namespace caffe
