#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "io/image.hpp"
#include "test/tools/small_files.hpp"

namespace caffe {
namespace {

using nlohmann::json;

class ReportTest : public CommandTest {
 protected:
  void Train(const std::string& flags = "") const {
    Output("doppio train --solver=solver.prototxt --seed=1 " + flags);
  }

  static std::vector<json> Records(const std::string& event) {
    std::istringstream lines(ReadFile("net.metrics.jsonl"));
    std::vector<json> records;
    for (std::string line; std::getline(lines, line);) {
      if (const json record = json::parse(line); record.at("event") == event) {
        records.push_back(record);
      }
    }
    return records;
  }

  // The runs, as the page's script gets them.
  json Reported(const std::string& line) const {
    Output(line);
    const std::string page = ReadFile("report.html");
    const size_t start = page.find('\n', page.find("id=\"runs\""));
    return json::parse(page.substr(start, page.find("</script>", start) - start));
  }

  // Three images of class 0, 1 and 1, and a net that takes each for class 0.
  void TrainOnImages(const std::string& transform) const {
    for (int i = 0; i < 3; ++i) {
      Image image(4, 4, 3);
      for (size_t j = 0; j < image.pixels.size(); ++j) {
        image.pixels[j] = 5 * j + i;
      }
      WriteImage(std::to_string(i) + ".png", image);
    }
    WriteFileAtomically("list.txt", "0.png 0\n1.png 1\n2.png 1\n");
    WriteFileAtomically("train.prototxt", R"(
      layer { name: "in" type: "ImageData" top: "data" top: "label" transform_param { )" +
                                              transform + R"( }
              image_data_param { source: "list.txt" batch_size: 3 } }
      layer { name: "fc" type: "InnerProduct" bottom: "data" top: "fc"
              inner_product_param { num_output: 1 bias_filler { value: 1 } } }
      layer { name: "minus" type: "Power" bottom: "fc" top: "minus" power_param { scale: -1 } }
      layer { name: "scores" type: "Concat" bottom: "fc" bottom: "minus" top: "scores" }
      layer { name: "loss" type: "SoftmaxWithLoss" bottom: "scores" bottom: "label" top: "loss" })");
    Train("--set base_lr=0");
  }
};

TEST_F(ReportTest, TrainRecordsWhatItLogs) {
  const std::string results = Output("doppio train --solver=solver.prototxt");
  const std::vector<json> points = Records("train");
  ASSERT_EQ(points.size(), 20);
  EXPECT_EQ(points[10]["iteration"], 10);
  EXPECT_EQ(points[10]["loss"], points[10]["outputs"]["loss"]);
  EXPECT_FLOAT_EQ(points[10]["rate"].get<float>(), 0.1);
  EXPECT_GT(points[10]["samples_per_second"], 0);
  ASSERT_EQ(Records("test").size(), 3);
  EXPECT_NEAR(Records("test")[2]["outputs"]["loss"].get<double>(),
              std::stod(results.substr(results.find("loss = ") + 7)), 1e-6);
  EXPECT_EQ(Records("snapshot").at(1)["model"], "net_iter_20.caffemodel");
  EXPECT_EQ(Records("end").at(0)["status"], "finished");
  Train();
  EXPECT_EQ(Records("start").size(), 1);
  EXPECT_EQ(Output("ls net.tensorboard | wc -l"), "1\n");
}

TEST_F(ReportTest, TheTestCommandCanReadEachRecordOnce) {
  TrainOnImages("");
  Output(R"(sed -i 's/batch_size: 3/batch_size: 2/' train.prototxt
      echo 'layer { type: "Accuracy" bottom: "scores" bottom: "label" top: "right" }' >>train.prototxt)");
  EXPECT_THAT(
      Output("doppio test --model=train.prototxt --weights=net_iter_20.caffemodel --each_once"),
      HasAll("right = 0.333333"));
}

TEST_F(ReportTest, TrainSaysWhatAFlagOrAFolderGotWrong) {
  TrainOnImages("");
  EXPECT_THAT(Shell("doppio train --solver=solver.prototxt --set lr_policy=cosin").err,
              HasAll("with its lr_policy overridden"));
  Output(
      "mkdir -p all/{train,val}/{a,b}; cp 0.png all/train/a; cp 1.png all/train/b; "
      "cp 1.png all/val/b; "
      "sed -i s/list.txt/all/ train.prototxt");
  EXPECT_THAT(Shell("doppio train --solver=solver.prototxt --set max_epochs=1").err,
              HasAll("2 images to train on", "the class \"a\" has no images", "Done"));
}

TEST_F(ReportTest, AResumedRunSupersedesWhatItRepeats) {
  Train();
  Output("truncate --size=-9 net.metrics.jsonl");
  EXPECT_EQ(Reported("doppio report --quick net")[0]["status"], "unfinished");
  Train("--snapshot=net_iter_10.solverstate --set base_lr=0.5 --set max_iter=15");
  EXPECT_EQ(Records("start").size(), 2);
  EXPECT_EQ(Output("ls net.tensorboard | wc -l"), "2\n");
  const json run = Reported("doppio report --quick net")[0];
  EXPECT_EQ(run["status"], "finished");
  ASSERT_EQ(run["rate"].size(), 15);
  EXPECT_EQ(run["rate"][9], "[9, 0.1]"_json);
  EXPECT_EQ(run["rate"][10], "[10, 0.5]"_json);
  EXPECT_EQ(run["outputs"][0]["points"].size(), 2);
}

TEST_F(ReportTest, AnOutputThatIsNotFiniteIsNull) {
  Output(R"(echo 'layer { type: "Log" bottom: "accuracy" top: "nan" log_param { shift: -2 }
                          include { phase: TEST } }' >>train.prototxt)");
  Train();
  EXPECT_TRUE(Records("test").at(0)["outputs"].at("nan").is_null());
  EXPECT_EQ(Reported("doppio report --quick .")[0]["outputs"][1]["points"][0], "[0, null]"_json);
}

TEST_F(ReportTest, ARunThatDivergesEndsAsFailed) {
  EXPECT_EQ(
      Shell("doppio train --solver=solver.prototxt --set base_lr=3e38 --set weight_decay=9").status,
      1);
  EXPECT_EQ(Records("end").at(0)["status"], "failed");
  EXPECT_THAT(Reported("doppio report --quick .")[0]["error"].get<std::string>(),
              HasAll("training diverged"));
}

TEST_F(ReportTest, EarlyStoppingEndsAsFinishedEarly) {
  Train("--set base_lr=0 --set early_stopping=1 --set test_interval=1 --set max_iter=1000");
  EXPECT_EQ(Records("end").at(0)["status"], "finished early");
}

TEST_F(ReportTest, TrainingOutlivesItsMetrics) {
  Train("--set write_metrics=false");
  EXPECT_THAT(Output("ls"), testing::Not(testing::ContainsRegex("jsonl|tensorboard")));
  const Outcome outcome = Shell(
      "rm net_iter*; ln -s /dev/full net.metrics.jsonl; ln -s /dev/full net.tensorboard\n"
      "doppio train --solver=solver.prototxt && ls net_iter_20.caffemodel");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasAll("net.metrics.jsonl: cannot write", "net.tensorboard: cannot"));
}

TEST_F(ReportTest, FindsRunsAndTellsThemApart) {
  Train("--set snapshot_prefix=runs/a/net");
  Train("--set snapshot_prefix=runs/b/net");
  Train();
  const json runs = Reported("doppio report --quick runs runs/a/net net.metrics.jsonl");
  ASSERT_EQ(runs.size(), 3);
  EXPECT_EQ(runs[0]["name"], "a/net");
  EXPECT_EQ(runs[1]["name"], "b/net");
  for (const auto& [line, message] :
       {std::pair("doppio report absent", "there is no run at \"absent\""),
        {"doppio report solver.prototxt", "solver.prototxt:1: this is not a line of"},
        {"sed '2s/\"iteration\":0/\"iteration\":1e54/' net.metrics.jsonl >m; doppio report m",
         "m:2: this is not"},
        {": >empty; doppio report empty", "no run starts"},
        {"doppio report runs --weights=weights.npz", "for one run"},
        {"cp net.metrics.jsonl m; doppio report m --output=m", "would overwrite"},
        {"doppio report net --labels=<(echo one)", "has 1 name, but the net has 2 classes"},
        {"doppio report net --output=net_iter_10.caffemodel", "End the name in .html"}}) {
    const Outcome outcome = Shell(line);
    EXPECT_EQ(outcome.status, 1) << line;
    EXPECT_THAT(outcome.err, HasAll(message));
  }
}

TEST_F(ReportTest, ShowsAClassifiersMistakesAsTheyWere) {
  for (const char* transform :
       {"", "mean_value: [10, 120, 200] scale: 0.017",
        "mean_value: [10, 120, 200] std_value: [2, 50, 7] scale: 3 rgb: true"}) {
    TrainOnImages(transform);
    const json run = Reported(
        "mkdir -p away; cd away; printf 'cat\\ndog' >names\n"
        "doppio report .. --labels=names --output=../report.html")[0];
    const json review = run["review"]["value"];
    EXPECT_EQ(review["weights"], "net_iter_20.caffemodel");
    EXPECT_EQ(review["classes"], R"(["cat", "dog"])"_json);
    EXPECT_EQ(review["confusion"], "[[0, 0, 1], [1, 0, 2]]"_json);  // Of two passes.
    EXPECT_EQ(review["mistakes"][0]["place"], "list.txt:2");
    EXPECT_EQ(review["mistakes"][0]["file"], "1.png");
    ASSERT_EQ(review["mistakes"].size(), 2);
    EXPECT_NEAR(review["mistakes"][0]["probability"].get<double>(), 0.880797, 1e-5);
    const std::string url = review["mistakes"][0]["image"];
    EXPECT_EQ(DecodeImage(Output("echo " + url.substr(url.find(',') + 1) + " | base64 -d")).pixels,
              ReadImage("1.png").pixels)
        << transform;
    EXPECT_EQ(run["times"]["value"]["steps"][0]["name"], "in");
    EXPECT_EQ(run["net"]["value"][1]["parameters"], 49);
  }
}

TEST_F(ReportTest, ShowsNoMistakesOnceTheClassesHaveMoved) {
  TrainOnImages("");
  Output(
      "mkdir -p all/b all/c; cp 0.png all/b; cp 1.png all/c; sed -i s/list.txt/all/ "
      "train.prototxt");
  Train("--set base_lr=0");
  const json run = Reported("mv all/c all/a; doppio report net")[0];
  EXPECT_THAT(run["review"]["trouble"].get<std::string>(), HasAll("learnt \"b\" as the label 0"));
}

TEST_F(ReportTest, SaysWhyAPartIsLeftOut) {
  TrainOnImages("");
  json run = Reported("rm list.txt; program=$(which doppio); PATH= $program report net")[0];
  EXPECT_THAT(run["review"]["trouble"].get<std::string>(), HasAll("list.txt"));
  EXPECT_THAT(run["times"]["trouble"].get<std::string>(), HasAll("list.txt"));
  EXPECT_THAT(run["drawing"]["trouble"].get<std::string>(), HasAll("Graphviz"));
  EXPECT_EQ(run["net"]["value"].size(), 5);
  run = Reported("rm *.caffemodel; doppio report net")[0];
  EXPECT_THAT(run["review"]["trouble"].get<std::string>(), HasAll("snapshots are gone"));
  EXPECT_EQ(run["loss"].size(), 20);
}

TEST_F(ReportTest, NamesStayText) {
  Output(
      R"(sed -i 's,"Small","</script><!--\\377",; s,"accuracy","<img src=x>",g' train.prototxt)");
  Train("--set 'snapshot_prefix=$(a) <b>'");
  const json run = Reported("doppio report .")[0];
  EXPECT_EQ(run["name"], "$(a) <b>");
  EXPECT_EQ(run["netName"], "</script><!--\uFFFD");
  EXPECT_EQ(run["outputs"][0]["name"], "<img src=x>");
  EXPECT_THAT(ReadFile("report.html"), testing::Not(testing::ContainsRegex("<img|<!--|@include")));
}

TEST_F(ReportTest, CountsTheLayersOfRepeatedBlocks) {
  for (int i = 0; i < 30; ++i) {
    Output(fmt::format(
        R"(echo 'layer {{ name: "t{0}" type: "TanH" bottom: "{1}" top: "t{0}" }}' >> train.prototxt)",
        i, i == 0 ? "fc" : fmt::format("t{}", i - 1)));
  }
  Train();
  const json run = Reported("doppio report net --quick")[0];
  const json& layers = run["net"]["value"];
  EXPECT_EQ(layers.front()["count"], 1);
  EXPECT_EQ(layers[layers.size() - 30]["count"], 30);
  EXPECT_EQ(layers.back()["count"], 0);
}

TEST_F(ReportTest, SetOverridesTheSolversFields) {
  Train(
      "--set base_lr=0.5 --set=lr_policy=multistep --set stepvalue=1,2,8 --set 'stepvalue[1]=7' "
      "--set 'stepvalue[3]=9' --set gamma=1 --set snapshot_prefix=a,b=c --set snapshot= "
      "--set snapshot_format=hdf5 --set train_state.level=2 --set 'test_state={stage: \"x,y\"}' "
      "--set 'train_state.stage=[\"p,q\", r]' --set test_state.level=4");
  const json settings = Reported("doppio report --quick a,b=c")[0]["settings"];
  for (const auto& [field, value] : {std::pair("base_lr", "0.5"),
                                     {"lr_policy", "\"multistep\""},
                                     {"stepvalue", "1, 7, 8, 9"},
                                     {"snapshot_format", "HDF5"},
                                     {"train_state", "level: 2 stage: \"p,q\" stage: \"r\" "},
                                     {"test_state", "level: 4 stage: \"x,y\" "}}) {
    EXPECT_EQ(std::count(settings.begin(), settings.end(), json::array({field, value})), 1)
        << field << " in " << settings;
  }
  EXPECT_EQ(Output("ls *.caffemodel*"), "a,b=c_iter_20.caffemodel.h5\n");
  Train("--set snapshot_prefix=.");
  Output("ls solver_iter_20.caffemodel");
}

TEST_F(CommandTest, SetNamesWhatIsWrong) {
  for (const auto& [assignment, message] :
       {std::pair("base_rl=1",
                  "--set base_rl=1: SolverParameter has no field \"base_rl\". Did you "
                  "mean \"base_lr\"?"),
        {"train_state.levle=1", "Did you mean \"level\"?"},
        {"base_lr", "as in base_lr=0.001"},
        {"base_lr=1 max_iter: 2", "base_lr takes a number"},
        {"max_iter=1.5", "takes a whole number"},
        {"solver_mode=TPU", "one of CPU, GPU"},
        {"max_iter[0]=1", "not repeated"},
        {"test_iter[2]=1", "from [0] to [1]"},
        {"max_iter.x=1", "no fields of its own"},
        {"train_state=3", "fields in braces"}}) {
    const Outcome outcome =
        Shell(std::string("doppio train --solver=solver.prototxt --set '") + assignment + "'");
    EXPECT_EQ(outcome.status, 1) << assignment;
    EXPECT_THAT(outcome.err, HasAll(message));
  }
}

TEST_F(CommandTest, BashCompletesCommandsFlagsAndValues) {
  for (const auto& [words, offered] : {std::pair("dr", "draw"),
                                       {"help rep", "report"},
                                       {"draw --r", "--rankdir"},
                                       {"draw --so", ""},
                                       {"draw --phase = TR", "TRAIN"},
                                       {"draw --rankdir =", "TB BT LR RL"},
                                       {"train --set base_", "base_lr="},
                                       {"train --solver s", ""}}) {
    EXPECT_EQ(Output(std::string("source <(doppio completion bash); COMP_WORDS=(doppio ") + words +
                     "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _doppio; echo ${COMPREPLY[@]}"),
              offered + std::string("\n"))
        << words;
  }
}

TEST_F(ReportTest, ZshGetsEachFlagsMeaningAsText) {
  const Outcome outcome = Shell(R"(zsh -fc '
      compdef() {}
      _arguments() { print -rl -- "$@"; }
      source <(doppio completion zsh)
      words=(doppio train --s) CURRENT=3
      _doppio')");
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.out,
              HasAll("--solver=[The solver's", "or `latest`:", "(stop snapshot none)"));
}

}  // namespace
}  // namespace caffe
