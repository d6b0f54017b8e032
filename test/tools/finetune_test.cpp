#include <filesystem>
#include <string>

#include <fmt/format.h>

#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "io/image.hpp"
#include "test/tools/program.hpp"

namespace caffe {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr char kSource[] = R"(
  layer { name: "data" type: "Input" top: "data" input_param { shape { dim: [1, 3, 16, 16] } }
          transform_param { mean_value: 128 scale: 0.02 } include { phase: TEST } }
  layer { name: "noise" type: "DummyData" top: "data" include { phase: TRAIN }
          dummy_data_param { shape { dim: [1, 3, 16, 16] } data_filler { type: "gaussian" } } }
  layer { name: "conv" type: "Convolution" bottom: "data" top: "conv"
          convolution_param { num_output: 8 kernel_size: 3 weight_filler { type: "xavier" } } }
  layer { name: "relu" type: "ReLU" bottom: "conv" top: "conv" }
  layer { name: "pool" type: "Pooling" bottom: "conv" top: "pool"
          pooling_param { pool: AVE global_pooling: true } }
  layer { name: "fc" type: "InnerProduct" bottom: "pool" top: "fc"
          inner_product_param { num_output: 5 } }
  layer { name: "loss" type: "Reduction" bottom: "fc" top: "loss" loss_weight: 1
          include { phase: TRAIN } })";

constexpr char kFinetune[] =
    "doppio finetune --from=source.prototxt --weights=source_iter_1.caffemodel ";

// Starts with a small classifier to start from, and ten images in each of colors/{blue,red}/.
class FinetuneTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    WriteFileAtomically("source.prototxt", kSource);
    WriteFileAtomically("solver.prototxt", R"(
      net: "source.prototxt" max_iter: 1 base_lr: 0.001 lr_policy: "fixed" random_seed: 1
      snapshot_prefix: "source")");
    Output("doppio train --solver=solver.prototxt");
    for (int i = 0; i < 10; ++i) {
      Paint(fmt::format("colors/blue/{}.png", i), 0, 150 + 10 * i);
      Paint(fmt::format("colors/red/{}.png", i), 2, 150 + 10 * i);
    }
  }

  static void Paint(const std::filesystem::path& path, size_t channel, int level) {
    Image image(20, 24, 3);
    for (size_t i = channel; i < image.pixels.size(); i += 3) {
      image.pixels[i] = level;
    }
    create_directories(path.parent_path());
    WriteImage(path, image);
  }

  std::string Finetune(const std::string& arguments) const { return Output(kFinetune + arguments); }

  std::string Refusal(const std::string& arguments) const {
    const Outcome outcome = Shell(kFinetune + arguments);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, Not(HasSubstr("Solving")));
    return outcome.err;
  }
};

TEST_F(FinetuneTest, LearnsTheClassesAndLeavesAModelInEachForm) {
  EXPECT_THAT(Finetune("colors --output='my run'"),
              HasAll("classify 2 classes", "16 images for training, and 4 for validation",
                     "accuracy = 1.0000", "doppio predict --model='my run' IMAGE"));
  for (const char* model : {"'my run'", "'my run/model.onnx'",
                            "'my run/deploy.prototxt' --weights='my run/best.caffemodel'"}) {
    EXPECT_THAT(Output(fmt::format("doppio predict --top_k=1 --model={} colors/red/3.png", model)),
                testing::AllOf(HasSubstr(" red"), Not(HasSubstr("blue"))))
        << model;
  }
  EXPECT_THAT(ReadFile("my run/report.html"), HasAll("accuracy", "blue"));
  EXPECT_THAT(Output("doppio train --solver='my run/solver.prototxt'"), HasSubstr("accuracy = 1"));
}

TEST_F(FinetuneTest, ARenamedFolderIsTestedOnceThroughAndReported) {
  Finetune("colors --output=old --epochs=1");
  Output("mv old run");
  EXPECT_THAT(Shell("doppio test --model=run").err, HasSubstr("Running for 1 iterations"));
  const Outcome report = Shell("doppio report run --output=run.html");
  EXPECT_EQ(report.status, 0);
  EXPECT_THAT(report.err, Not(HasSubstr("Leaving out")));
}

TEST_F(FinetuneTest, ARunThatWasCutShortEndsOnTheSameWeights) {
  const std::string flags = " --epochs=4 --set snapshot_keep=0 --set monitor=loss";
  Finetune("colors --output=whole" + flags);
  Finetune("colors --output=cut" + flags);
  Output("rm cut/{best.caffemodel,model.onnx} cut/snapshots/finetune_iter_{6,8}.*");
  EXPECT_THAT(Shell(kFinetune + ("colors --output=cut" + flags)).err,
              HasSubstr("finetune_iter_4.solverstate"));
  EXPECT_TRUE(ReadFile("cut/best.caffemodel") == ReadFile("whole/best.caffemodel"));
}

TEST_F(FinetuneTest, AFinishedRunIsKeptAndNotMixedWithAnother) {
  const std::string printed = Finetune("colors --output=run --epochs=2");
  const std::string weights = ReadFile("run/best.caffemodel");
  EXPECT_EQ(Finetune("./colors --output=run --epochs=2"), printed);
  EXPECT_THAT(Refusal("colors --output=run --epochs=3"), HasSubstr("another --epochs"));
  Paint("colors/red/3.png", 2, 99);
  EXPECT_THAT(Refusal("colors --output=run --epochs=2"), HasSubstr("other data"));
  EXPECT_TRUE(ReadFile("run/best.caffemodel") == weights);
}

TEST_F(FinetuneTest, ARunThatFailedAtItsStartIsReplaced) {
  EXPECT_THAT(Refusal("colors --output=run --epochs=1 --set freeze=nope"), HasSubstr("nope"));
  EXPECT_THAT(Finetune("colors --output=run --epochs=1"), HasSubstr("accuracy = "));
}

TEST_F(FinetuneTest, AnEarlierRunsHeadIsKeptForTheSameClasses) {
  Finetune("colors --output=first --epochs=1");
  const std::string again = "doppio finetune colors --from=first --epochs=1 --output=";
  EXPECT_THAT(Shell(again + "same").err,
              testing::AllOf(HasSubstr("Solving"), Not(HasSubstr("left fresh"))));
  Output("mv colors/red colors/crimson");
  EXPECT_THAT(Shell(again + "other").err, HasAll("head.logits", "left fresh"));
}

TEST_F(FinetuneTest, WritesOverNoFileOfTheUsers) {
  EXPECT_THAT(Refusal("colors --output=."), HasAll("solver.prototxt", "is there already"));
  EXPECT_THAT(Refusal("colors --output=colors/run"), HasSubstr("would count as a class"));
}

TEST_F(FinetuneTest, TakesTheDatasOwnValidationSet) {
  Output(
      "mkdir -p split/val/{blue,red} && cp -r colors split/train && "
      "mv split/train/blue/0.png split/val/blue && mv split/train/red/[12].png split/val/red");
  EXPECT_THAT(Finetune("split --output=run --epochs=1"),
              HasSubstr("17 images for training, and 3 for validation"));
  Output("mv split/val/red split/val/redd");
  EXPECT_THAT(Refusal("split --output=other"), HasSubstr("redd"));
}

TEST_F(FinetuneTest, ListsAndTablesGiveTheLabelsOfTheFolder) {
  Finetune("colors --output=folder --epochs=1");
  std::string list;
  std::string table = "\xEF\xBB\xBFid,Label,filename\r\n";
  for (const char* colour : {"blue", "red"}) {
    for (int i = 0; i < 10; ++i) {
      list += fmt::format("{0}/{1}.png {0}\n", colour, i);
      table += fmt::format("{1},\"{0}\",{0}\\{1}.png\r\n", colour, i);
    }
  }
  WriteFileAtomically("colors/a.txt", list);
  WriteFileAtomically("colors/a.csv", table);
  const auto labels = [&](const std::string& run) {
    return Output("cat " + run + "/*_images.txt | sort");
  };
  for (const std::string kind : {"txt", "csv"}) {
    Finetune(fmt::format("colors/a.{0} --output={0} --epochs=1", kind));
    EXPECT_EQ(labels(kind), labels("folder")) << kind;
  }
}

TEST_F(FinetuneTest, ABrokenListIsNotReplacedByTheNamesOfItsParts) {
  Output("mkdir parts && mv colors/red parts/train_images && mv colors/blue parts/test_images");
  WriteFileAtomically("parts/train.csv", "file,red,blue\n1.png,1,0\n2.png,0,1\n");
  EXPECT_THAT(Refusal("parts --output=run"), HasAll("train.csv", "which of its columns"));
}

TEST_F(FinetuneTest, RefusesClassesOfBoxesThatLackNames) {
  Output(
      "mkdir -p yolo/labels && cp -r colors/red yolo/images && "
      "echo '0 0.5 0.5 0.4 0.4' | tee yolo/labels/{0..9}.txt");
  WriteFileAtomically("yolo/data.yaml", "names:\n  0: patch\n  1:\n");
  EXPECT_THAT(Refusal("yolo --output=run"), HasAll("data.yaml", "has no name"));
  WriteFileAtomically("yolo/data.yaml", "nc: 2\nnames: [patch spot]\n");
  EXPECT_THAT(Refusal("yolo --output=run"), HasAll("data.yaml", "nc is 2, but it has 1 name"));
}

TEST_F(FinetuneTest, NamesWhatIsWrongWithTheDataBeforeItTrains) {
  WriteFileAtomically("a.csv", "file,label\ncolors/red/1.png,red\ncolors/gone.png,blue\n");
  EXPECT_THAT(Refusal("a.csv --output=run"), HasAll("a.csv:3", "gone.png"));
  WriteFileAtomically("b.csv", "file,label\ncolors/red/1.png,1\ncolors/red/2.png,1.0\n");
  EXPECT_THAT(Refusal("b.csv --output=run"), HasAll("b.csv:3", "\"1.0\"", "another spelling"));
  Output("mkdir colors/green");
  EXPECT_THAT(Refusal("colors --output=run"), HasAll("green", "has no images"));
  Output("rmdir colors/green && truncate --size=40 colors/{red/4,blue/7}.png");
  EXPECT_THAT(Refusal("colors --output=run"), HasAll("2 problems", "red/4.png", "blue/7.png"));
  EXPECT_THAT(Refusal("colors/red --output=run"), HasAll("To classify:", "To segment:"));
  EXPECT_FALSE(std::filesystem::exists("run"));
}

TEST_F(FinetuneTest, LearnsMasksAndPredictsThemFromEachForm) {
  Output("mkdir -p halves/images halves/masks");
  for (int i = 0; i < 10; ++i) {
    Image image(20, 24, 3);
    Image mask(20, 24, 1);
    for (int pixel = 0; pixel < 20 * 24; ++pixel) {
      const bool is_red = pixel % 24 > 6 + i;
      image.pixels[3 * pixel + (is_red ? 2 : 0)] = 200;
      mask.pixels[pixel] = is_red ? 255 : 0;
    }
    WriteImage(fmt::format("halves/images/{}.png", i), image);
    WriteImage(fmt::format("halves/masks/{}.png", i), mask);
  }
  EXPECT_THAT(Finetune("halves --output=out --size=32 --epochs=40"),
              testing::AllOf(HasSubstr("segment 2 classes"),
                             testing::ContainsRegex("mean_iou = (0\\.9|1)")));
  WriteFileAtomically("halves/classes.txt", "255 red\n100 green\n");
  EXPECT_THAT(Refusal("halves --output=out --size=32"),
              HasAll("255 is \"red\"", "classes.txt: no mask has \"green\""));
  const std::string shares = Output("doppio predict --model=out halves/images/0.png | tail -3");
  EXPECT_THAT(shares, HasAll("a mask of 20 x 24", "%  foreground", "%  background"));
  EXPECT_EQ(Output("doppio predict --model=out/model.onnx halves/images/0.png | tail -3"), shares);
}

}  // namespace
}  // namespace caffe
