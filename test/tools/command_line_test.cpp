#include <string>
#include <vector>

#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "test/tools/small_files.hpp"

namespace caffe {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST_F(CommandTest, HelpShowsOnlyWhatIsAskedFor) {
  EXPECT_THAT(Output("doppio"), HasAll("usage:", "train", "predict"));
  EXPECT_EQ(Output("doppio help"), Output("doppio --help"));
  const std::string help = Output("doppio test --help");
  EXPECT_THAT(help, HasAll("--iterations", "(default: 50)", "example: doppio test"));
  EXPECT_THAT(help, Not(HasSubstr("--solver")));
  EXPECT_EQ(Output("doppio help test"), help);
  EXPECT_THAT(Output("doppio --version"), ContainsRegex("^doppio [0-9]+\\."));
}

TEST_F(CommandTest, EveryCommandHasHelp) {
  EXPECT_THAT(Output("set -e; for name in $(doppio | awk '/^  / { print $1 }'); do\n"
                     "doppio help $name; done"),
              HasAll("usage: doppio check", "usage: doppio upgrade_solver_proto_text"));
}

TEST_F(CommandTest, TakesEverySpellingOfAFlag) {
  const std::string expected = Output("doppio inspect --model=deploy.prototxt");
  for (const char* line : {"doppio inspect -model deploy.prototxt --nojson",
                           "doppio --model deploy.prototxt inspect -json=false",
                           "doppio inspect --model=<(cat deploy.prototxt) --logtostderr -v 1"}) {
    EXPECT_EQ(Output(line), expected) << line;
  }
}

TEST_F(CommandTest, LogsAsCaffeDoes) {
  const std::string test = "doppio test -model train.prototxt -weights weights.npz";
  EXPECT_THAT(Shell(test).err,
              ContainsRegex("^I[0-9]{4} [0-9:.]+ +[0-9]+ [a-z_]+\\.cpp:[0-9]+\\] "));
  EXPECT_EQ(Shell(test + " --minloglevel=1").err, "");
  EXPECT_EQ(Shell("GLOG_minloglevel=1 " + test).err, "");
  EXPECT_EQ(Output("mkdir tmp; TMPDIR=tmp " + test + " >/dev/null; ls tmp"), "");
  EXPECT_THAT(Output(test + " -log_dir new/logs >/dev/null; cat new/logs/doppio.INFO"),
              HasSubstr("] accuracy = 1\n"));
}

TEST_F(CommandTest, LinksAnswerToCaffesNames) {
  Output("doppio link_build && doppio link_build");
  EXPECT_THAT(Output("build/tools/caffe.bin device_query"), HasAll("Processor:", "Threads:"));
  EXPECT_THAT(Output("build/tools/caffe device_query --threads=3"), ContainsRegex("Threads: +3"));
  EXPECT_THAT(Output("build/tools/extract_features.bin --help"), HasSubstr("WEIGHTS NET"));
  EXPECT_EQ(Shell("rm build/tools/caffe; echo mine >build/tools/caffe; doppio link_build").status,
            1);
  EXPECT_EQ(ReadFile("build/tools/caffe"), "mine\n");
}

struct Mistake {
  const char* line;
  const char* message;
};

const std::vector<Mistake> kMistakes = {
    {"doppio trian", "Did you mean \"train\"?"},
    {"sed 's/phase: TEST/stage: \"val\"/' train.prototxt >n; doppio inspect -model n -stage vall",
     "the stage \"vall\". Did you mean \"val\"?"},
    {"sed 's/type: .InnerProduct./& convolution_param { bias_term: false }/' deploy.prototxt >n; "
     "doppio predict x.npy -model n",
     "the bias_term in its convolution_param would be ignored"},
    {"doppio test --modle=x", "Did you mean \"model\"?"},
    {"doppio inspect --solver=x", "--solver is a flag of train, not of inspect"},
    {"doppio test --seconds=1", "--seconds is a flag of time, not of test"},
    {"doppio device_query --log_dir=x.npy/logs", "x.npy/logs cannot be made"},
    {"doppio test", "test needs --model=NET"},
    {"doppio test --model", "--model needs a value"},
    {"doppio test --model=x --iterations=many", "--iterations takes a whole number"},
    {"doppio test --model=x --iterations=0", "must be at least 1"},
    {"doppio inspect --model=x extra", "no use for \"extra\""},
    {"doppio inspect --model=x --phase=DEV", "TRAIN or TEST"},
    {"doppio upgrade_net_proto_text old", "needs 2 arguments"},
    {"doppio time --model=train.prototxt --gpu 0", "no GPU"},
    {"doppio time --model=train.prototxt --update --forward_only", "not both"},
    {"doppio inspect --model=deploy.prototxt >/dev/full", "standard output"},

    // Broken definitions.
    {"doppio inspect --model=absent.prototxt", "absent.prototxt: "},
    {"sed 's/top: \"fc\"/top \"fc\"/' deploy.prototxt >n; doppio inspect --model=n", "n:3: "},
    {"sed s/Softmax/Softmux/ deploy.prototxt >n; doppio inspect --model=n",
     "n:5: layer \"prob\" (Softmux)"},
    {"sed 's/dim: 3 /dim: 4 /' train.prototxt >n; doppio time --model=n", "n:9: layer \"loss\""},
    {"sed s/train/absent/ solver.prototxt >s; doppio train --solver=s", "absent.prototxt"},
    {"sed 's/1, 1, 2, 2/2000000000, 1, 200, 200/' deploy.prototxt >n; doppio time --model=n",
     "the input \"data\" of 2000000000 x 1 x 200 x 200: out of memory"},
    {"sed 's/1, 1, 2, 2/0, 1, 2, 2/' deploy.prototxt >n; doppio time --model=n",
     "\"data\" is 0 x 1 x 2 x 2, so there is nothing to time"},
    {"sed 's/\\(bottom: .fc.\\) \\(bottom: .label.\\)/\\2 \\1/' train.prototxt >n; doppio time "
     "--model=n",
     "Are its bottoms swapped?"},
    {"sed 's/InnerProduct/Convolution/; s/inner_product_param {/convolution_param { kernel_h: 1/' "
     "deploy.prototxt >n; doppio inspect --model=n",
     "kernel_w is missing"},
    {"sed 's/value: 1/value: 255/' train.prototxt >n; doppio time --model=n",
     "ignore_label in loss_param"},
    {"sed 's/value: 1/value: 255/' train.prototxt >n; sed s/train.prototxt/n/ solver.prototxt >s; "
     "doppio train --solver=s",
     "testing at iteration 0: n:7: layer \"accuracy\""},
    {"sed 's/value: 1/value: 255/' train.prototxt >n; sed 's/train.prototxt/n/; s/test_iter: 2//' "
     "solver.prototxt >s; doppio train --solver=s",
     "iteration 0: n:9: layer \"loss\""},

    // Files under the wrong flag.
    {"doppio train --solver=train.prototxt", "Give it to --model"},
    {"doppio test --model=solver.prototxt", "train --solver"},
    {"doppio test --model=weights.npz", "Give it to --weights"},
    {"doppio train --solver=solver.prototxt --snapshot=reference/solvers/start.caffemodel",
     "Give it to --weights"},
    {"doppio train --solver=solver.prototxt "
     "--weights=reference/solvers/adadelta_iter_8.solverstate",
     "train --snapshot"},
    {"doppio train --solver=solver.prototxt --snapshot=reference", "or `latest`"},
    {"cp reference/data/mean.binaryproto m; doppio train --solver=solver.prototxt --snapshot=m",
     "not a solver's state"},
    {"doppio test --model=train.prototxt --weights=reference/data/mean.binaryproto", "mean_file"},
    {"printf '\\10\\7' >m.onnx; doppio train --solver=m.onnx", "Give it to --model"},
    {"printf '\\10\\7:\\0' >m.pb; doppio inspect --model=m.pb", "end its name in .onnx"},
    {"printf '\\200\\2' >m.pth; doppio test --model=train.prototxt --weights=m.pth",
     ".safetensors"},
    {"touch none; doppio predict --model=deploy.prototxt x.npy --allow_fresh --labels=none",
     "the file is empty"},
    {"doppio train --solver=solver.prototxt --weights=a --snapshot=b", "not both"},
    {"doppio train --solver=solver.prototxt --sigint_effect=pause", "stop, snapshot or none"},

    // Weights and inputs.
    {"doppio test --model=train.prototxt", "--allow_fresh"},
    {"sed 's/name: \"fc/&1/' deploy.prototxt >n; doppio predict -model n -weights weights.npz "
     "x.npy",
     "Did you mean \"fc\"?"},
    {"doppio predict --model=deploy.prototxt", "no value for \"data\""},
    {"doppio predict --model=deploy.prototxt --input=dat=x.npy", "Did you mean \"data\"?"},
    {"doppio predict --model=deploy.prototxt x.npy --blobs=prop", "Did you mean \"prob\"?"},
    {"doppio predict --model=deploy.prototxt x.npy --scale=2", "apply to images"},
    {"doppio predict --model=deploy.prototxt x.npy --blobs=data --output=./x.npy",
     "would overwrite"},
    {"ln -s weights.npz w; doppio predict -model deploy.prototxt -weights weights.npz x.npy "
     "-output w",
     "would overwrite"},
    {"doppio predict --model=deploy.prototxt x.npy --allow_fresh --blobs=fc,prob --output=y.npy",
     "one array"},
    {"mkdir db; touch db/data.mdb; doppio compute_image_mean db db/data.mdb", "would overwrite"},
    {"mkdir bare; doppio predict --model=deploy.prototxt bare", "has no images"},
    {"doppio predict --model=train.prototxt x.npy", "no Input layer"},
    {"doppio extract_features weights.npz train.prototxt fc a,b 1 lmdb", "one for each"},
};

TEST_F(CommandTest, AMistakeIsOneMessageAndStatusOne) {
  for (const Mistake& mistake : kMistakes) {
    SCOPED_TRACE(mistake.line);
    const Outcome outcome = Shell(std::string("export GLOG_minloglevel=2; ") + mistake.line);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out, "");
    EXPECT_EQ(outcome.err.rfind("error: "), 0) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(mistake.message));
  }
}

const std::vector<Mistake> kDoubtfulLines = {
    {"doppio test -model train.prototxt -weights weights.npz -phase TRAIN | grep accuracy",
     "Ignoring --phase"},
    {"doppio train -solver solver.prototxt -model absent", "Ignoring --model"},
    {"doppio device_query -iterations 3", "Ignoring --iterations"},
    {"doppio train -solver solver.prototxt -stage val", "names the stage \"val\""},
    {"doppio train -solver solver.prototxt -weights net_iter_20.caffemodel", "kept in net_earlier"},
    {"doppio train -solver solver.prototxt -snapshot net_iter_20.solverstate",
     "already at iteration 20"},
    {"sed 's/test_iter: 2//' solver.prototxt >s; doppio train -solver s",
     "s:3: there is a test_interval but no test_iter"},
    {"sed s/fixed/poly/ solver.prototxt >s; doppio train -solver s", "there is no power"},
};

TEST_F(CommandTest, WhatCaffeAcceptsRunsWithAWarning) {
  EXPECT_EQ(Shell("doppio train -solver solver.prototxt -minloglevel 1").err, "");
  for (const Mistake& doubtful : kDoubtfulLines) {
    SCOPED_TRACE(doubtful.line);
    const Outcome outcome = Shell(std::string("export GLOG_minloglevel=1; ") + doubtful.line);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr(doubtful.message));
  }
}

}  // namespace
}  // namespace caffe
