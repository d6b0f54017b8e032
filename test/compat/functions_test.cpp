// Caffe's free functions.
#include <csignal>
#include <numeric>

#include "compat/definitions.hpp"
#include "compat/format.hpp"
#include "compat/hdf5.hpp"
#include "compat/im2col.hpp"
#include "compat/image_files.hpp"
#include "compat/math_functions.hpp"
#include "compat/proto_files.hpp"
#include "compat/signal_handler.hpp"
#include "compat/temporary_files.hpp"
#include "framework/filler.hpp"
#include "framework/rng.hpp"
#include "io/prototxt.hpp"
#include "layers/shape/slice_layer.hpp"
#include "test/io/scratch.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;
using Numbers = vector<double>;

TEST(SliceOnItsOwn, ShowsItsBottomInASingleTopFromSetUpOn) {
  Blob<float> bottom(vector<int>{2, 2});
  Blob<float> top;
  std::iota(bottom.mutable_cpu_data(), bottom.mutable_cpu_data() + 4, 1.0F);
  SliceLayer<float> layer{LayerParameter()};
  layer.SetUp({&bottom}, {&top});
  EXPECT_THAT(vector<float>(top.cpu_data(), top.cpu_data() + 4), ElementsAre(1, 2, 3, 4));
  bottom.mutable_cpu_data()[0] = 5;
  layer.Forward({&bottom}, {&top});
  EXPECT_THAT(vector<float>(top.cpu_data(), top.cpu_data() + 4), ElementsAre(5, 2, 3, 4));
  std::iota(top.mutable_cpu_diff(), top.mutable_cpu_diff() + 4, 6.0F);
  layer.Backward({&top}, {true}, {&bottom});
  EXPECT_THAT(vector<float>(bottom.cpu_diff(), bottom.cpu_diff() + 4), ElementsAre(6, 7, 8, 9));
}

TEST(MathFunctions, SumMillionsOfFloatsAccurately) {
  const vector<float> x(1 << 22, -0.96);
  EXPECT_NEAR(caffe_cpu_asum<float>(x.size(), x.data()) / x.size(), 0.96, 1e-6);
  EXPECT_NEAR(caffe_cpu_dot<float>(x.size(), x.data(), x.data()) / x.size(), 0.96 * 0.96, 1e-6);
}

template <typename Proto>
Proto Parsed(const string& text) {
  Proto proto;
  ParsePrototxt(text, &proto);
  return proto;
}

TEST(MathFunctions, GiveTheirDefinitions) {
  static const double x[] = {1, -4, 9, 0};
  const struct {
    void (*apply)(double* y);
    Numbers want;
  } rows[] = {
      {[](double* y) { caffe_axpy(4, 2.0, x, y); }, {3, -6, 22, 16}},
      {[](double* y) { caffe_cpu_axpby(4, 2.0, x, -1.0, y); }, {1, -10, 14, -16}},
      {[](double* y) { caffe_scal(3, 0.5, y); }, {0.5, 1, 2, 16}},
      {[](double* y) { caffe_add_scalar(4, 1.0, y); }, {2, 3, 5, 17}},
      {[](double* y) { caffe_add(4, x, y, y); }, {2, -2, 13, 16}},
      {[](double* y) { caffe_sub(4, x, y, y); }, {0, -6, 5, -16}},
      {[](double* y) { caffe_mul(4, x, y, y); }, {1, -8, 36, 0}},
      {[](double* y) { caffe_div(4, x, y, y); }, {1, -2, 2.25, 0}},
      {[](double* y) { caffe_powx(4, x, 3.0, y); }, {1, -64, 729, 0}},
      {[](double* y) { caffe_sqr(4, x, y); }, {1, 16, 81, 0}},
      {[](double* y) { caffe_sqrt(2, y + 2, y); }, {2, 4, 4, 16}},
      {[](double* y) { caffe_exp(1, y, y); }, {M_E, 2, 4, 16}},
      {[](double* y) { caffe_log(2, y, y); }, {0, M_LN2, 4, 16}},
      {[](double* y) { caffe_cpu_fabs(4, x, y); }, {1, 4, 9, 0}},
      {[](double* y) { caffe_cpu_sign(4, x, y); }, {1, -1, 1, 0}},
      {[](double* y) { caffe_cpu_sgnbit(4, x, y); }, {0, 1, 0, 0}},
      {[](double* y) { y[0] = caffe_cpu_dot(4, x, y); }, {29, 2, 4, 16}},
      {[](double* y) { y[0] = caffe_cpu_strided_dot(2, x, 2, y, 1); }, {19, 2, 4, 16}},
      {[](double* y) { y[0] = caffe_cpu_asum(4, x); }, {14, 2, 4, 16}},
      {[](double* y) { caffe_cpu_gemv(CblasTrans, 1, 3, 2.0, x, x + 2, 1.0, y); },
       {19, -70, 166, 16}},
      {[](double* y) { caffe_cpu_gemm(CblasNoTrans, CblasTrans, 1, 2, 2, 1.0, x, x, 0.0, y); },
       {17, 9, 4, 16}},
      {[](double* y) { caffe_cpu_gemm(CblasTrans, CblasNoTrans, 2, 1, 2, 1.0, x, x, 1.0, y); },
       {-34, -2, 4, 16}},
  };
  for (const auto& row : rows) {
    Numbers y = {1, 2, 4, 16};
    row.apply(y.data());
    EXPECT_THAT(y, testing::Pointwise(testing::DoubleEq(), row.want)) << "row " << &row - rows;
  }
}

TEST(Im2col, UnfoldsPatchesAndSumsThemBack) {
  Numbers image = {1, 2, 3, 4, 5, 6};
  Numbers columns(8);
  im2col_cpu(image.data(), 1, 2, 3, 1, 2, 0, 0, 1, 1, 1, 1, columns.data());
  EXPECT_THAT(columns, ElementsAre(1, 2, 4, 5, 2, 3, 5, 6));
  col2im_cpu(columns.data(), 1, 2, 3, 1, 2, 0, 0, 1, 1, 1, 1, image.data());
  EXPECT_THAT(image, ElementsAre(1, 4, 3, 4, 10, 6));

  const int image_shape[] = {1, 6};
  const int columns_shape[] = {2, 4};
  const int one = 1;
  const int two = 2;
  im2col_nd_cpu(image.data(), 1, image_shape, columns_shape, &two, &one, &two, &one,
                columns.data());
  EXPECT_THAT(columns, ElementsAre(0, 4, 4, 6, 1, 3, 10, 0));
}

TEST(Rng, IsTheMersenneTwisterAndFeedsTheFillers) {
  Caffe::set_random_seed(5489);
  caffe_rng()->discard(9999);
  EXPECT_EQ(caffe_rng_rand(), 4123659995U);  // The check value of the C++ standard.

  Numbers drawn(5);
  Caffe::set_random_seed(1);
  caffe_rng_gaussian<double>(5, 0, 1, drawn.data());
  Blob<double> blob(vector<int>{5});
  Caffe::set_random_seed(1);
  GaussianFiller<double>(FillerParameter()).Fill(&blob);
  EXPECT_EQ(blob.data_tensor().ToVector<double>(), drawn);

  Numbers shuffled = drawn;
  shuffle(shuffled.begin(), shuffled.end());
  EXPECT_NE(shuffled, drawn);
  EXPECT_THAT(shuffled, testing::UnorderedElementsAreArray(drawn));
  EXPECT_THAT([&] { caffe_rng_uniform<double>(1, 2, 1, drawn.data()); }, FailsWith("2 to 1"));
}

TEST(Files, ReadersSayWhetherTheySucceeded) {
  const string png = kSamples + "images/rgb.png";
  Datum pixels;
  ASSERT_TRUE(ReadImageToDatum(png, 7, &pixels));
  EXPECT_EQ(pixels.channels(), 3);
  EXPECT_FALSE(DecodeDatum(&pixels, true));

  Datum encoded;
  ASSERT_TRUE(ReadImageToDatum(png, 7, string("png"), &encoded));
  EXPECT_EQ(encoded.data(), ReadFile(png));
  EXPECT_TRUE(DecodeDatumNative(&encoded));
  EXPECT_EQ(encoded.DebugString(), pixels.DebugString());

  Datum small;
  ASSERT_TRUE(ReadImageToDatum(png, 0, 2, 3, false, &small));
  WriteProtoToBinaryFile(small, ScratchPath("small"));
  ASSERT_TRUE(ReadProtoFromBinaryFile(ScratchPath("small"), &pixels));
  EXPECT_EQ(pixels.data().size(), 6);

  EXPECT_FALSE(ReadImageToDatum("absent.png", 0, &small));
  EXPECT_FALSE(ReadProtoFromTextFile(png, &small));
  EXPECT_THAT([&] { ReadProtoFromBinaryFileOrDie("absent", &small); }, FailsWith("absent"));
  EXPECT_EQ(format_int(42, 5), "00042");
}

TEST(Definitions, AreReadUpgradedAndWithoutLocations) {
  NetParameter net;
  ReadNetParamsFromTextFileOrDie(ScratchFile("old", "layers { name: 'r' type: RELU }"), &net);
  EXPECT_EQ(net.ShortDebugString(), R"(layer { name: "r" type: "ReLU" })");
  EXPECT_FALSE(NetNeedsUpgrade(net));

  net = Parsed<NetParameter>("layers { layer { type: 'relu' num_output: 3 } }");
  EXPECT_TRUE(NetNeedsUpgrade(net));
  EXPECT_FALSE(UpgradeNetAsNeeded("old", &net));
  EXPECT_EQ(net.ShortDebugString(), R"(layer { type: "ReLU" })");
}

TEST(Definitions, FilterNetMayLeaveABottomWithoutItsMaker) {
  const auto net =
      Parsed<NetParameter>("layer { top: 'x' include { stage: 'absent' } } layer { bottom: 'x' }");
  NetParameter filtered;
  Net<float>::FilterNet(net, &filtered);
  EXPECT_EQ(filtered.ShortDebugString(), R"(layer { bottom: "x" })");
}

TEST(Definitions, InsertSplitsMovesALossWeightToTheSplit) {
  NetParameter net;
  InsertSplits(
      Parsed<NetParameter>("layer { name: 'a' top: 'x' loss_weight: 3 } layer { bottom: 'x' }"),
      &net);
  LayerParameter split;
  ConfigureSplitLayer("a", "x", 0, 2, 3, &split);
  ASSERT_EQ(net.layer_size(), 3);
  EXPECT_EQ(net.layer(0).loss_weight_size(), 0);
  EXPECT_EQ(net.layer(1).DebugString(), split.DebugString());
  EXPECT_EQ(net.layer(2).bottom(0), "x_a_0_split_1");
}

TEST(Hdf5Functions, ReadWhatTheyWrite) {
  const hid_t file =
      H5Fcreate(ScratchPath("a.h5").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  Blob<float> written(1, 2, 1, 3);
  std::iota(written.mutable_cpu_data(), written.mutable_cpu_data() + 6, 1);
  hdf5_save_nd_dataset(file, "blob", written);
  hdf5_save_int(file, "int", -3);
  hdf5_save_string(file, "text", "words");

  Blob<double> read;
  EXPECT_THAT([&] { hdf5_load_nd_dataset(file, "blob", 0, 4, &read); }, FailsWith("reshape"));
  EXPECT_THAT([&] { hdf5_load_int(file, "blob"); }, FailsWith("not one number"));
  EXPECT_THAT([&] { hdf5_load_string(file, "absent"); }, FailsWith("absent"));
  hdf5_load_nd_dataset(file, "blob", 0, 4, &read, true);
  EXPECT_TRUE(Agree(read.data_tensor(), written.data_tensor(), 0));
  EXPECT_EQ(hdf5_load_int(file, "int"), -3);
  EXPECT_EQ(hdf5_load_string(file, "text"), "words");
  EXPECT_EQ(hdf5_get_num_links(file), 3);
  EXPECT_EQ(hdf5_get_name_by_idx(file, 1), "int");
  H5Fclose(file);
}

TEST(SignalHandler, ReportsEachSignalOnce) {
  const SignalHandler handler(SolverAction::STOP, SolverAction::SNAPSHOT);
  const ActionCallback action = handler.GetActionFunction();
  std::raise(SIGINT);
  std::raise(SIGHUP);
  EXPECT_EQ(action(), SolverAction::SNAPSHOT);
  EXPECT_EQ(action(), SolverAction::STOP);
  EXPECT_EQ(action(), SolverAction::NONE);
}

TEST(CaffesMembers, GpuAccessorsThrowAndHeadFollowsTheMemory) {
  Blob<unsigned> blob(1, 1, 1, 2);
  EXPECT_EQ(blob.data()->head(), SyncedMemory::UNINITIALIZED);
  EXPECT_EQ(blob.cpu_data()[1], 0);
  EXPECT_EQ(blob.data()->head(), SyncedMemory::HEAD_AT_CPU);
  EXPECT_THAT([&] { blob.mutable_gpu_diff(); }, FailsWith("no GPU"));
}

TEST(CaffesMembers, ANetTakesItsInputsAsAnArgumentAndCanBeBuiltAgain) {
  const string input = "layer { type: 'Input' top: 'x' input_param { shape { dim: 1 } } }";
  const auto net = MakeNet(input + "layer { type: 'ReLU' bottom: 'x' top: 'y' }");
  Blob<float> x(vector<int>{1});
  x.mutable_cpu_data()[0] = -2;
  EXPECT_EQ(net->Forward({&x})[0]->asum_data(), 0);
  net->Init(ParseNet(input + "layer { type: 'AbsVal' bottom: 'x' top: 'y' }"));
  EXPECT_EQ(net->layers().size(), 2);
  EXPECT_EQ(net->Forward({&x})[0]->asum_data(), 2);
}

}  // namespace
}  // namespace caffe
