// What commands write: no file is lost, a name decides the format, and names are shown as text.
#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "io/image.hpp"
#include "test/tools/small_files.hpp"

namespace caffe {
namespace {

const std::string kSmallModel = " --model=deploy.prototxt --weights=weights.npz ";

TEST_F(CommandTest, AFileUnderADerivedNameIsKept) {
  WriteImage("a.bmp", Image(2, 2, 1));
  Output("mkdir out; doppio export --output=net.onnx" + kSmallModel +
         "; doppio train --solver=solver.prototxt");
  const std::pair<std::string, std::string> cases[] = {
      {"out/a.png", "predict a.bmp --blobs=data --output=out" + kSmallModel},
      {"back.caffemodel", "import --model=net.onnx --output=back"},
      {"plain.prototxt", "export --strict_caffe --output=plain" + kSmallModel},
      {"out/0000_class_0.png", "extract_images records out"},
      {"report.html", "report net --quick"},
      {"notes", "report net --quick --output=notes"},
      {"old.prototxt", "upgrade_net_proto_text old.prototxt ./old.prototxt"}};
  Output("echo a.bmp 0 >list.txt; doppio convert_imageset ./ list.txt records");
  for (const auto& [file, command] : cases) {
    WriteFileAtomically(file, "name: 'mine'");
    Output("doppio " + command);
    EXPECT_EQ(ReadFile(file + ".~1~"), "name: 'mine'") << command;
  }
}

TEST_F(CommandTest, AResultNeverReplacesAnImageThatIsStillToBeRead) {
  WriteImage("a.bmp", Image(2, 2, 1));
  WriteImage("a.png", Image(3, 3, 1));
  EXPECT_THAT(
      Shell("doppio predict a.bmp a.png --batch_size=1 --blobs=data --output=." + kSmallModel).err,
      HasAll("would overwrite"));
  EXPECT_EQ(ReadImage("a.png").width, 3);
}

TEST_F(CommandTest, TheNameOfAnotherFormatIsRefused) {
  WriteFileAtomically("pairs.txt", "a.jpg a.xml");
  for (const std::string& command : std::vector<std::string>{
           "predict x.npy --output=new.CSV" + kSmallModel, "export --output=new.pt" + kSmallModel,
           "export --strict_caffe --output=new.onnx" + kSmallModel,
           "quantize x.npy --output=new.onnx" + kSmallModel, "time --trace=new.png" + kSmallModel,
           "report net --output=new.json", "compute_image_mean records new.h5",
           "get_image_size ./ pairs.txt new.json", "upgrade_net_proto_binary old new.npy",
           "upgrade_net_proto_text deploy.prototxt new.caffemodel"}) {
    EXPECT_THAT(Shell("doppio " + command).err, HasAll("error: new.", "End the name in"))
        << command;
  }
  EXPECT_NE(Shell("ls new*").status, 0);
  EXPECT_THAT(Output("doppio predict x.npy --output=y.JSON" + kSmallModel + "; cat y.JSON"),
              HasAll("{\"items\":"));
}

TEST_F(CommandTest, ExaminingANetLeavesItsOwnOutputAlone) {
  WriteFileAtomically("results.h5", "mine");
  WriteFileAtomically("net.prototxt", R"(input: 'x' input_shape { dim: [1, 8] }
      layer { name: 'fc' type: 'InnerProduct' bottom: 'x' top: 'y' inner_product_param { num_output: 2 } }
      layer { name: 'store' type: 'HDF5Output' bottom: 'y' bottom: 'y'
              hdf5_output_param { file_name: 'results.h5' } }
      layer { name: 'prob' type: 'Softmax' bottom: 'y' top: 'prob' })");
  for (const char* command :
       {"time --iterations=1", "time --iterations=1 --update", "check", "inspect",
        "draw --output=n.dot", "export --allow_fresh --strict_caffe --check --output=plain"}) {
    Output(std::string("doppio ") + command + " --model=net.prototxt");
    EXPECT_EQ(ReadFile("results.h5"), "mine") << command;
  }
  EXPECT_THAT(ReadFile("plain.prototxt"), HasAll("HDF5Output"));
}

TEST_F(CommandTest, ControlCodesInFileNamesAreShownAsText) {
  Output("mkdir all; touch all/$'b\\e.txt'");
  WriteImage("all/a\x1B[31m.png", Image(2, 2, 1));
  for (const std::string& command :
       std::vector<std::string>{"predict all", "predict all --blobs=data --output=$'\\e/'",
                                "export --output=$'\\e.onnx'"}) {
    const Outcome outcome = Shell("doppio " + command + kSmallModel);
    EXPECT_THAT(outcome.out, HasAll("\\x1B")) << command;
    EXPECT_THAT(outcome.out + outcome.err, testing::Not(HasAll("\x1B"))) << command;
  }
}

}  // namespace
}  // namespace caffe
