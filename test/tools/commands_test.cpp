// test, time, inspect, check, and the commands that rewrite files.
#include <filesystem>
#include <memory>

#include <nlohmann/json.hpp>

#include "io/arrays/npz.hpp"
#include "io/atomic_file.hpp"
#include "io/databases/database.hpp"
#include "io/file.hpp"
#include "io/image.hpp"
#include "test/tools/small_files.hpp"

namespace caffe {
namespace {

TEST_F(CommandTest, TestPrintsAndLogsEachOutput) {
  const Outcome outcome = Shell("doppio test --model=train.prototxt --weights=weights.npz");
  EXPECT_EQ(outcome.out, "accuracy = 1\nloss = 0.313262\n");
  EXPECT_THAT(outcome.err, HasAll("Loaded 1 layer", "Batch 49, accuracy = 1", "] accuracy = 1\n",
                                  "] loss = 0.313262 (* 1 = 0.313262 loss)"));
}

TEST_F(CommandTest, TheLastFileOfWeightsWins) {
  WriteNpz("zeros.npz", {{"fc.0", Tensor::Full({2, 4}, ElementType::kFloat32, 0)},
                         {"fc.1", Tensor::Full({2}, ElementType::kFloat32, 0)}});
  EXPECT_THAT(Output("doppio test --model=train.prototxt --weights=weights.npz,zeros.npz"),
              HasAll("loss = 0.693147"));
  EXPECT_THAT(Output("doppio test --model=train.prototxt --allow_fresh"), HasAll("loss = "));
}

TEST_F(CommandTest, NamesCannotSteerTheTerminal) {
  Output(R"sh(sed -i -E 's/"(Small|fc|loss|prob)"/"\\033[2J\1"/g' *.prototxt)sh");
  for (const char* command :
       {"train --solver=solver.prototxt", "test --model=train.prototxt --allow_fresh",
        "test --model=train.prototxt --weights=weights.npz", "inspect --model=train.prototxt",
        "time --model=train.prototxt --iterations=1", "check --model=train.prototxt",
        "predict --model=deploy.prototxt --weights=net_iter_20.caffemodel --input=x.npy"}) {
    const Outcome outcome = Shell(std::string("doppio ") + command);
    EXPECT_THAT(outcome.out + outcome.err, HasAll("\\x1B[2J")) << command;
    EXPECT_THAT(outcome.out + outcome.err, testing::Not(HasAll("\x1B"))) << command;
  }
}

TEST_F(CommandTest, TheEnvironmentCanLimitMemory) {
  const std::string test = " doppio test --model=train.prototxt --weights=weights.npz";
  EXPECT_EQ(Shell("DOPPIO_MEMORY_LIMIT=1M" + test).status, 0);
  EXPECT_THAT(Shell("DOPPIO_MEMORY_LIMIT=0.125k" + test).err, HasAll("may use 128 B"));
  EXPECT_THAT(Shell("DOPPIO_MEMORY_LIMIT=lots" + test).err, HasAll("such as 512M"));
}

TEST_F(CommandTest, TimePrintsCaffesLines) {
  const Outcome timed = Shell("doppio time --model=train.prototxt --iterations=2");
  EXPECT_THAT(timed.err, HasAll("fc\tforward: ", "fc\tbackward: ", "Average Forward pass: "));
  EXPECT_THAT(timed.out,
              HasAll("GFLOP/s", "MatMul", "Average Forward pass: ", "Average Backward pass: ",
                     "Average Forward-Backward: ", "Total Time: "));
  for (const char* mode : {"train.prototxt --update", "deploy.prototxt --forward_only"}) {
    const auto times = nlohmann::json::parse(
        Output(std::string("doppio time --json --seconds=0 --model=") + mode));
    EXPECT_EQ(times.at("iterations"), 4);
    EXPECT_TRUE(times.at("step_ms").is_number());
    EXPECT_EQ(times.at("steps").at(1).at("name"), "fc");
  }
}

TEST_F(CommandTest, TimeTracesEachStepInBothDirections) {
  const auto trace = nlohmann::json::parse(Output(
      "doppio time --model=train.prototxt --iterations=1 --trace=t.json >/dev/null; cat t.json"));
  std::vector<std::string> names;
  for (const auto& event : trace.at("traceEvents")) {
    if (event.at("ph") == "X") {
      names.push_back(event.at("name"));
    }
  }
  EXPECT_THAT(names, testing::ElementsAre("in", "fc", "loss", "loss (backward)", "fc (backward)",
                                          "in (backward)"));
}

TEST_F(CommandTest, InspectCountsWithoutAllocating) {
  EXPECT_THAT(Output("doppio inspect --model=deploy.prototxt"),
              HasAll("Small, TEST phase", "InnerProduct", "1 x 2", "40 B for weights"));
  const auto net = nlohmann::json::parse(
      Output("sed 's/1, 1, 2, 2/1000000, 1, 1000, 1000/' deploy.prototxt >huge.prototxt\n"
             "DOPPIO_PLAN=off doppio inspect --model=huge.prototxt --json"));
  EXPECT_EQ(net.at("blobs").at("prob"), nlohmann::json({1000000, 2}));
  EXPECT_EQ(net.at("layers").at(1).at("parameters"), 2000002);
  EXPECT_EQ(net.at("layers").at(1).at("backend"), "reference");
  EXPECT_GE(net.at("layers").at(1).at("flops"), 4e12);
  EXPECT_GE(net.at("planned_bytes"), 4e12);
}

TEST_F(CommandTest, CheckPassesRightGradients) {
  for (const char* flags :
       {"train.prototxt", "train.prototxt --phase=TEST --weights=weights.npz", "deploy.prototxt"}) {
    EXPECT_THAT(Output(std::string("doppio check --model=") + flags),
                testing::ContainsRegex("fc +InnerProduct +[1-9][0-9]* +0 +ok"));
  }
}

TEST_F(CommandTest, CheckRaisesNoFalseAlarm) {
  for (const char* net : {"nets/net_08", "nets/net_15", "layers/contrastive_loss", "layers/embed",
                          "layers/rnn", "layers/batch_norm_test_phase"}) {
    EXPECT_THAT(
        Output(std::string("doppio check --phase=TEST --model=reference/") + net + ".prototxt"),
        HasAll("no wrong gradient"));
  }
}

TEST_F(CommandTest, CheckLeavesOutAnExposedState) {
  WriteFileAtomically("state.prototxt", R"(
    layer { type: 'Input' top: ['x', 'cont', 'h0'] input_param {
            shape { dim: [3, 2, 4] } shape { dim: [3, 2] } shape { dim: [1, 2, 5] } } }
    layer { type: 'RNN' bottom: ['x', 'cont', 'h0'] top: ['y', 'h']
            recurrent_param { num_output: 5 expose_hidden: true } })");
  EXPECT_THAT(Output("doppio check --model=state.prototxt"),
              testing::ContainsRegex("RNN +[1-9][0-9]* +0 +ok"));
}

// No built-in layer has a wrong gradient, so this asks for a tolerance that none can meet.
TEST_F(CommandTest, CheckFailsWhereGradientsDisagree) {
  const Outcome outcome = Shell("doppio check --model=train.prototxt --tolerance=-1");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasAll("WRONG"));
  EXPECT_THAT(outcome.err, HasAll("train.prototxt:5: layer \"fc\"", "finite differences give"));
}

TEST_F(CommandTest, ExtractFeaturesStoresOneRecordAnItem) {
  Output("doppio extract_features weights.npz train.prototxt fc,data a,b 2 lmdb CPU");
  const std::unique_ptr<db::DB> database(db::GetDB("lmdb"));
  database->Open("a", db::READ);
  const std::unique_ptr<db::Cursor> cursor(database->NewCursor());
  int count = 0;
  for (; cursor->valid(); cursor->Next()) {
    Datum datum;
    ASSERT_TRUE(datum.ParseFromString(cursor->value()));
    EXPECT_EQ(cursor->key(), "000000000" + std::to_string(count++));
    EXPECT_EQ(datum.channels(), 2);
    EXPECT_THAT(datum.float_data(), testing::ElementsAre(1, 2));
  }
  EXPECT_EQ(count, 6);
}

TEST_F(CommandTest, ExtractFeaturesLeavesNoDatabaseWhenItFails) {
  const Outcome outcome =
      Shell("doppio extract_features weights.npz train.prototxt fc,data first,weights.npz 2 lmdb");
  EXPECT_THAT(outcome.err, HasAll("weights.npz already exists"));
  EXPECT_FALSE(std::filesystem::exists("first"));
}

TEST_F(CommandTest, ExtractImagesWritesTheRecordsPixels) {
  Image image(1, 2, 1);
  image.pixels = {7, 200};
  Datum datum;
  datum.set_label(1);
  ToDatum(image, &datum);
  {
    const std::unique_ptr<db::DB> database(db::GetDB("lmdb"));
    database->Open("records", db::NEW);
    const std::unique_ptr<db::Transaction> transaction(database->NewTransaction());
    transaction->Put("0", datum.SerializeAsString());
    transaction->Commit();
  }
  WriteFileAtomically("labels.txt", "Bag\nAnkle boot\n");
  Output("doppio extract_images records out --labels=labels.txt");
  EXPECT_EQ(ReadImage("out/0000_ankle_boot.png", ColorMode::kGray).pixels, image.pixels);
}

TEST_F(CommandTest, UpgradesRewriteOldFiles) {
  WriteFileAtomically("old_net", "layers { name: 'r' type: RELU }");
  EXPECT_THAT(Output("doppio upgrade_net_proto_text old_net new && cat new"),
              HasAll("layer {", "type: \"ReLU\""));
  WriteFileAtomically("old_solver", "solver_type: ADAM");
  EXPECT_EQ(Output("doppio upgrade_solver_proto_text old_solver new >/dev/null && cat new"),
            "type: \"Adam\"\n");

  NetParameter net;
  net.add_layers()->set_type(V1LayerParameter::RELU);
  WriteFileAtomically("old_weights", net.SerializeAsString());
  Output("doppio upgrade_net_proto_binary old_weights new");
  ASSERT_TRUE(net.ParseFromString(ReadFile("new")));
  ASSERT_EQ(net.layer_size(), 1);
  EXPECT_EQ(net.layer(0).type(), "ReLU");
}

}  // namespace
}  // namespace caffe
