#include "test/tools/small_files.hpp"

#include "io/arrays/npy.hpp"
#include "io/arrays/npz.hpp"
#include "io/atomic_file.hpp"

namespace caffe {

void CommandTest::SetUp() {
  ProgramTest::SetUp();
  WriteFileAtomically("deploy.prototxt", R"(name: "Small"
    layer { name: "in" type: "Input" top: "data" input_param { shape { dim: [1, 1, 2, 2] } } }
    layer { name: "fc" type: "InnerProduct" bottom: "data" top: "fc"
            inner_product_param { num_output: 2 } }
    layer { name: "prob" type: "Softmax" bottom: "fc" top: "prob" })");
  WriteFileAtomically("train.prototxt", R"(name: "Small"
    layer { name: "in" type: "DummyData" top: "data" top: "label"
            dummy_data_param { shape { dim: [3, 1, 2, 2] } shape { dim: 3 }
                               data_filler { value: 1 } } }
    layer { name: "fc" type: "InnerProduct" bottom: "data" top: "fc"
            inner_product_param { num_output: 2 weight_filler { type: "xavier" } } }
    layer { name: "accuracy" type: "Accuracy" bottom: "fc" bottom: "label" top: "accuracy"
            include { phase: TEST } }
    layer { name: "loss" type: "SoftmaxWithLoss" bottom: "fc" bottom: "label" top: "loss" })");
  WriteFileAtomically("solver.prototxt", R"(net: "train.prototxt" solver_mode: CPU
    base_lr: 0.1 lr_policy: "fixed" momentum: 0.5 max_iter: 20 display: 10
    test_iter: 2 test_interval: 10 snapshot: 10 snapshot_prefix: "net")");
  WriteNpz("weights.npz", {{"fc.0", Tensor::FromVector<float>({2, 4}, {1, 0, 0, 0, 0, 0, 0, 1})},
                           {"fc.1", Tensor::FromVector<float>({2}, {0, 1})}});
  WriteNpy("x.npy", Tensor::FromVector<double>({2, 1, 2, 2}, {4, 0, 0, 1, 0, 0, 0, 1}));
}

}  // namespace caffe
