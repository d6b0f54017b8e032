#include "test/layers/cases.hpp"

namespace caffe {
namespace {

const bool kNormalizationCases = AddLayerCases({
    {"BatchNorm", "", {Real({3, 21, 4, 5})}},
    {"BatchNorm", "", {Real({7, 3}, 20, 21)}},
    {"BatchNorm", "", {Real({9})}},
    {"BatchNorm", "batch_norm_param { use_global_stats: true }", {Real({2, 3, 4, 5})}},
    {"LRN", "", {Real({2, 21, 3, 2})}},
    {"LRN", "lrn_param { local_size: 7 alpha: 2 beta: 0.4 k: 2 }", {Real({2, 2, 3, 2})}},
    {"LRN", "lrn_param { local_size: 3 norm_region: WITHIN_CHANNEL }", {Real({2, 2, 4, 5})}},
    {"Softmax", "", {Real({3, 21})}},
    {"Softmax", "", {Real({2, 5, 3, 2}, -9, 9)}},
    {"Softmax", "softmax_param { axis: -1 }", {Real({2, 3, 4})}},
    {"MVN", "", {Real({2, 3, 4, 2})}},
    {"MVN", "", {Real({2, 3, 5})}},
    {"MVN", "mvn_param { across_channels: true }", {Real({2, 7, 1, 1})}},
    {"MVN", "mvn_param { normalize_variance: false }", {Real({2, 3, 4, 2})}},
});

const bool kNormalizationRefusals = AddRefusedCases({
    {"LRN", "lrn_param { local_size: 4 }", {{1, 3, 2, 2}}, "local_size is 4"},
    {"LRN", "lrn_param { local_size: 4294967295 }", {{1, 3, 2, 2}}, "at most 2147483647"},
    {"Softmax", "", {{5}}, "no axis 1"},
});

}  // namespace
}  // namespace caffe
