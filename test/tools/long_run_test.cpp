// What happens to a run that is left alone: it is killed, its disk fills, its data has a mistake.
#include <fmt/format.h>

#include "base/random.hpp"
#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "test/tools/program.hpp"

namespace caffe {
namespace {

// A classifier of images, with shuffling, augmentation and dropout. Its solver has no max_iter.
class LongRunTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    Output(
        "ln -s reference/data/images/* .; cat reference/data/images.txt | tee train.txt >val.txt");
    WriteFileAtomically("net", R"(
      layer { name: "data" type: "ImageData" top: "data" top: "label" include { phase: TRAIN }
              transform_param { scale: 0.01 crop_size: 6 mirror: true }
              image_data_param { source: "train.txt" batch_size: 3 shuffle: true } }
      layer { name: "data" type: "ImageData" top: "data" top: "label" include { phase: TEST }
              transform_param { crop_size: 6 scale: 0.01 }
              image_data_param { source: "val.txt" batch_size: 3 } }
      layer { name: "conv" type: "Convolution" bottom: "data" top: "conv"
              convolution_param { num_output: 4 kernel_size: 3 weight_filler { type: "msra" } } }
      layer { name: "norm" type: "BatchNorm" bottom: "conv" top: "conv" }
      layer { name: "relu" type: "ReLU" bottom: "conv" top: "conv" }
      layer { name: "drop" type: "Dropout" bottom: "conv" top: "conv" }
      layer { name: "fc" type: "InnerProduct" bottom: "conv" top: "fc"
              inner_product_param { num_output: 3 weight_filler { type: "xavier" } } }
      layer { name: "loss" type: "SoftmaxWithLoss" bottom: "fc" bottom: "label" top: "loss" })");
    WriteFileAtomically("solver", R"(net: "net" type: "Adam" base_lr: 0.001 momentum: 0.9
      lr_policy: "fixed" random_seed: 1 display: 1 test_iter: 2 test_interval: 5
      snapshot_prefix: "out/run"
      )");
  }

  // The line that trains with more options.
  static std::string Train(const std::string& options, const std::string& flags = "") {
    WriteFileAtomically("more", ReadFile("solver") + options);
    return "doppio train --threads=1 --solver=more " + flags;
  }
};

TEST_F(LongRunTest, KilledFiftyTimesItEndsOnTheSameBits) {
  const std::string endless =
      Train("max_iter: 2000000000 snapshot: 3 snapshot_keep: 2", "--snapshot=latest");
  Output("mkfifo log");
  Random random(1);
  for (int life = 0; life < 50; ++life) {
    // Some end while they start up, and the rest a few milliseconds after some step.
    const int64_t steps = life % 10 == 9 ? 0 : 1 + random.Below(8);
    ASSERT_EQ(Shell(fmt::format("{} 2>log & {{ grep -m {} 'lr = '; sleep {:f}; kill -KILL $!; }} "
                                "<log; wait $!",
                                endless, steps, random.Uniform() * (steps == 0 ? 0.04 : 0.005)))
                  .status,
              128 + 9);
  }
  const int reached =
      std::stoi(Output("ls out | grep -o '[0-9]*.solverstate' | sort -n | tail -1"));
  ASSERT_GT(reached, 0);

  const int last = reached + 7;
  const std::string length = fmt::format("max_iter: {} ", last);
  const std::string weights = fmt::format("out/run_iter_{}.caffemodel", last);
  const std::string result =
      Output(Train(length + "snapshot: 3 snapshot_keep: 2", "--snapshot=latest"));
  const std::string resumed = ReadFile(weights);
  EXPECT_EQ(Output("ls -A out | grep -vc run_earlier_"), "6\n");  // Two snapshots, and the metrics.
  EXPECT_EQ(Output("rm -r out; " + Train(length)), result);
  EXPECT_TRUE(ReadFile(weights) == resumed);
}

TEST_F(LongRunTest, LatestStartsFromTheWeightsAndLeavesAFinishedRunAlone) {
  Output(Train("max_iter: 2") + "; mv out/run_iter_2.caffemodel start; rm -r out");
  const std::string train = Train("max_iter: 4", "--snapshot=latest --weights=start");
  EXPECT_THAT(Shell(train).err, HasAll("from start", "Iteration 0, lr"));
  const std::string files = Output("ls -i out");
  EXPECT_THAT(Shell(train).err, HasAll("from out/run_iter_4.solverstate", "Optimization Done."));
  EXPECT_EQ(Output("ls -i out"), files);
}

TEST_F(LongRunTest, AFullDiskLosesNoSnapshot) {
  Output(Train("max_iter: 2"));
  const std::string checksums = "find out -maxdepth 1 -type f | sort | xargs cksum";
  const std::string before = Output(checksums);
  const Outcome outcome = Shell("ulimit -f 1; " + Train("max_iter: 9 snapshot: 2 snapshot_keep: 1",
                                                        "--snapshot=latest --minloglevel=2"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasAll("error: out/run_iter_4.caffemodel: cannot write"));
  EXPECT_EQ(Output(checksums), before);
}

TEST_F(LongRunTest, AMistakeInTheTestsDataShowsBeforeTheFirstStepWithItsLine) {
  const std::string train = Train("max_iter: 9 test_initialization: false");
  Output("cp val.txt v");
  const std::pair<const char*, const char*> cases[] = {
      {"2s/ 1/ 3/", "is 3, but must be a whole number from 0 to 2"},
      {"2s/ 1/ 0.5/", "It comes from val.txt:2."},
      {"3s/2.png/absent.png/", "val.txt:3: cannot find \"absent.png\""},
  };
  for (const auto& [edit, message] : cases) {
    const Outcome outcome = Shell(fmt::format("sed '{}' v >val.txt; {}", edit, train));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasAll("error: test net #0: ", message));
    EXPECT_THAT(outcome.err, testing::Not(HasAll("Iteration 0")));
  }
}

TEST_F(LongRunTest, TheTrialOfATestNetIsTakenBack) {
  const std::string untried = Output(Train("max_iter: 0"));
  EXPECT_EQ(Output(Train("max_iter: 0 test_initialization: false")), untried);
}

TEST_F(LongRunTest, ABadLabelInTrainingIsTracedToItsRecord) {
  Output("sed -i '6s/ 2/ -1/' train.txt; doppio convert_imageset ./ train.txt db");
  EXPECT_THAT(Shell(Train("max_iter: 9")).err, HasAll("is -1", "It comes from train.txt:6."));
  Output("sed -i '2s/ImageData/Data/; 4s/image_//; s/train.txt/db/' net");
  EXPECT_THAT(Shell(Train("max_iter: 9")).err,
              HasAll("It comes from db: record \"00000005_5.jpg\""));
}

TEST_F(LongRunTest, ANetThatWouldGiveAWrongResultIsRefusedWithNothingWritten) {
  const std::string train = Train("max_iter: 1");
  Output("cp net clean; mkdir -p all/pets; cp 0.png all/pets");
  const std::pair<const char*, const char*> cases[] = {
      {"s/6 scale: 0.01/6/", "its scale is not that of the training net's data"},
      {"s/6 scale: 0.01/6/; 8i layer { type: \"AbsVal\" bottom: \"data\" top: \"data\" }",
       "its scale is not"},
      {"s/mirror: true/std_value: 58/; s/6 scale/6 std_value: 0.2 scale/", "its std_value is not"},
      {"s/mirror: true/mean_value: 100/", "its mean_value is not"},
      {"s/val.txt./.\\/train.txt\" validation_share: 0.5/", "images that the net has learnt"},
      {"s/mirror: true//; s/shuffle/mirror/", "the mirror in its image_data_param would be"},
      {"s/.BatchNorm./& include { phase: TEST }/", "the tests would run on untrained weights"},
      {"s/\\(train\\|val\\).txt/all/", "only the class \"pets\""},
      {"2,7c input: \"data\" input: \"label\" input_shape { dim: [1, 3, 6, 6] } input_shape {}",
       "nothing feeds it"},
  };
  for (const auto& [edit, message] : cases) {
    const Outcome outcome = Shell(fmt::format("sed '{}' clean >net; {}", edit, train));
    EXPECT_EQ(outcome.status, 1) << edit;
    EXPECT_THAT(outcome.err, HasAll("error: ", message));
    Output("test ! -e out/run.metrics.jsonl");
  }
}

TEST_F(LongRunTest, ANetThatIsOnlyUnusualRunsWithoutAWord) {
  const std::string train = "rm -rf out; " + Train("max_iter: 1", "--minloglevel=1");
  Output("cp net clean");
  for (const char* edit : {
           "",
           "s/mirror: true/mean_value: 100/; s/6 scale/6 mean_value: 101 scale/",
           "s/6 scale: 0.01/6/; s/bottom: .data./bottom: \"x\"/\n"
           "7a layer { type: \"Power\" bottom: \"data\" top: \"x\" include { phase: TRAIN } }\n"
           "7a layer { type: \"Power\" bottom: \"data\" top: \"x\" include { phase: TEST } "
           "power_param { scale: 0.01 } }",
           "s/type: .ReLU./& dropout_param { dropout_ratio: 0.1 }/",
           "s/\"ReLU\"/\"PReLU\" include { phase: TEST }/",
           "$i layer { name: \"p\" type: \"Softmax\" bottom: \"fc\" top: \"fc\" }",
           "s/\\(convolution\\|inner_product\\)_param/param { lr_mult: 0 } param { lr_mult: 0 } &/",
       }) {
    const Outcome outcome = Shell(fmt::format("sed '{}' clean >net; {}", edit, train));
    EXPECT_EQ(outcome.status, 0) << edit;
    EXPECT_EQ(outcome.err, "") << edit;
  }
}

TEST_F(LongRunTest, WarnsOfAFillerThatGivesZeros) {
  Output("cp net clean");
  for (const char* edit : {R"(s/"msra"/"gaussian" std: 0/)", R"(s/"msra"/"constant" std: 0.1/)",
                           "s/type: .msra./std: 0.1/"}) {
    const Outcome outcome =
        Shell(fmt::format("sed '{}' clean >net; {}", edit, Train("max_iter: 1")));
    EXPECT_EQ(outcome.status, 0) << edit;
    EXPECT_THAT(outcome.err, HasAll("starts from all zeros"));
  }
}

TEST_F(LongRunTest, EachFileOfWeightsMustMatchALayer) {
  Output(Train("max_iter: 0") + "; mv out/run_iter_0.caffemodel own; cp net clean");
  Output(R"(sed -i 's/name: "/&other_/' net; )" + Train("max_iter: 0") +
         "; mv out/run_iter_0.caffemodel foreign; cp clean net");
  for (const std::string files : {"foreign", "own,foreign"}) {
    const Outcome outcome = Shell(Train("max_iter: 1", "--weights=" + files));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasAll("error: foreign: none of its layers"));
  }
}

TEST_F(LongRunTest, WarnsOfImagesThatComeOneClassAtATime) {
  const std::string train = Train("max_iter: 1", "--minloglevel=1");
  EXPECT_EQ(Shell("sort -k 2 -o train.txt train.txt; " + train).err, "");
  EXPECT_THAT(Shell("cp train.txt val.txt; sed -i 's/ shuffle: true//' net; " + train).err,
              HasAll("7 images are sorted by class, and a batch takes 3", "the test reads 6"));
  const std::string test =
      "doppio test --minloglevel=1 --model=net --weights=out/run_iter_1.caffemodel";
  EXPECT_THAT(Shell(test + " --iterations=1").err, HasAll("the test reads 3"));
  EXPECT_EQ(Shell(test + " --iterations=3").err, "");
}

TEST_F(LongRunTest, ListedLabelsMayBeShiftedInPlace) {
  Output(R"(sed -i -E 's/ [0-9]+$/ 3/' train.txt val.txt
      sed -i '$i layer { type: "Power" bottom: "label" top: "label" power_param { shift: -1 } }' net)");
  EXPECT_EQ(Shell(Train("max_iter: 1")).status, 0);
}

TEST_F(LongRunTest, WarnsOfALossAtItsCeiling) {
  Output("sed -i '/name: .fc./s/$/ param { lr_mult: 1e5 }/' net");
  EXPECT_THAT(Shell(Train("max_iter: 9")).err, HasAll("has probably diverged"));
  Output("sed -i s/1e5/nan/ net");
  EXPECT_THAT(Shell(Train("max_iter: 1")).err, HasAll("its lr_mult is nan"));
}

TEST_F(LongRunTest, AFreshRunMovesTheEarlierOneWhereItCanStillBeReported) {
  Output(Train("max_iter: 2 snapshot_best: true"));
  const std::string sums = "find . -type f -o -type l | sort | xargs cksum";
  const std::string before = Output("cd out; " + sums);
  EXPECT_THAT(Shell(Train("max_iter: 1")).err, HasAll("kept in out/run_earlier_1/"));
  EXPECT_EQ(Output("cd out/run_earlier_1; " + sums), before);
  EXPECT_EQ(Output("grep -c '\"start\"' out/run.metrics.jsonl"), "1\n");
  EXPECT_EQ(Shell("doppio report out --output=page.html --minloglevel=1").err, "");
}

TEST_F(LongRunTest, APrefixIsRefusedOnlyWhileAnotherRunLives) {
  const std::string train = Train("max_iter: 1");
  EXPECT_EQ(Output(fmt::format(R"(mkfifo log
      {0} --set max_iter=2000000000 2>log &
      {{ grep -q 'lr = '; {0} 2>same >results; echo $?; ls out | grep -c earlier
         {0} --set snapshot_prefix=out/b >results; echo $?; kill -KILL $!; }} <log
      wait; {0} >results; echo $?)",
                               train)),
            "1\n0\n0\n0\n");
  EXPECT_THAT(ReadFile("same"), HasAll("error: another run (process ", "\"out/run\""));
}

TEST_F(LongRunTest, ResumesOnOtherImagesUnlessSomeAreHeldOut) {
  Output(Train("max_iter: 1") + "; sed -i 2d train.txt");
  EXPECT_EQ(Shell(Train("max_iter: 2", "--snapshot=latest --minloglevel=1")).err, "");
  Output(R"(sed -i -E 's/(train|val).txt"/train.txt" validation_share: 0.3/' net)");
  Output(Train("max_iter: 1") + "; cat val.txt >>train.txt");
  EXPECT_THAT(Shell(Train("max_iter: 2", "--snapshot=latest")).err,
              HasAll("error: ", "could see images that the net has learnt"));
}

TEST_F(LongRunTest, GoingBackLosesNoSnapshotAndLatestFollowsIt) {
  const std::string train = Train("snapshot: 2 snapshot_keep: 3");
  Output(train + "--set max_iter=8; cp out/run_iter_8.caffemodel first");
  Output(train + "--set max_iter=5 --set base_lr=0.1 --snapshot=out/run_iter_4");
  EXPECT_THAT(Shell(train + "--set max_iter=10 --snapshot=latest").err,
              HasAll("from out/run_iter_5.solverstate"));
  EXPECT_EQ(Output("cd out; echo $(ls *.caffemodel | tr -dc '0-9\n' | sort -n)"), "6 8 10\n");
  Output("cmp first out/run_earlier_1/run_iter_8.caffemodel");
}

TEST_F(LongRunTest, EarlierWeightsWhoseStatesAreGoneAreKeptToo) {
  Output(Train("max_iter: 2") + "; rm out/*.solverstate");
  Output(Train("max_iter: 2", "--snapshot=latest") +
         "; ls out/run_earlier_1/run_iter_2.caffemodel");
}

TEST_F(LongRunTest, AnImageThatBreaksLateCostsNoWork) {
  const std::string train = Train("max_iter: 9 test_initialization: false", "--snapshot=latest");
  Output(R"(sed -i '1a layer { type: "DummyData" top: "z" dummy_data_param { shape {} } }' net)");
  Output("cp 4.png late.png; sed -i 's/^4.png/late.png/' val.txt");
  const std::string result = Output(train + "; mv out/run_iter_9.caffemodel unbroken; rm -r out");
  const Outcome failed = Shell("mv late.png whole.png; head -c 40 whole.png >late.png; " + train);
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, HasAll("out/run_iter_5.solverstate", "error: testing at iteration 5"));
  EXPECT_EQ(Output("mv whole.png late.png; " + train), result);
  EXPECT_TRUE(ReadFile("out/run_iter_9.caffemodel") == ReadFile("unbroken"));
}

TEST_F(LongRunTest, AFailureInTrainingLeavesASnapshotOnlyBetweenIterations) {
  // The fourth batch has the one image that can break.
  Output(R"(sed -i 's/ shuffle: true//' net; cat 0.png >late.png
      { cat val.txt; head -n 2 val.txt; echo late.png 0; } >train.txt)");
  const std::string train = Train("max_iter: 6", "--snapshot=latest");
  Output(train + "; mv out/run_iter_6.caffemodel unbroken; rm -r out; head -c 40 0.png >late.png");
  EXPECT_THAT(Shell(train + " --set iter_size=2").err,
              AllOf(HasAll("error: iteration 1"), testing::Not(HasAll("Snapshotting"))));
  EXPECT_THAT(Shell(train).err, HasAll("out/run_iter_3.solverstate", "error: iteration 3"));
  Output("cat 0.png >late.png; " + train);
  EXPECT_TRUE(ReadFile("out/run_iter_6.caffemodel") == ReadFile("unbroken"));
}

TEST_F(LongRunTest, ALogThatNobodyReadsAnyMoreEndsInASnapshot) {
  const std::string reader = " 2>&1 >results | grep -m 3 'lr = '; exit ${PIPESTATUS[0]}";
  const std::string endless = Train("max_iter: 2000000000 snapshot_after_train: false");
  EXPECT_EQ(Shell("env --default-signal=PIPE " + endless + reader).status, 1);
  EXPECT_EQ(Output("ls out/*.solverstate | wc -l"), "1\n");
  Output("env --ignore-signal=PIPE " + Train("max_iter: 300") + reader);
  Output("test -e out/run_iter_300.solverstate");
}

}  // namespace
}  // namespace caffe
