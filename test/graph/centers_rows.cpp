// A row for each function of graph/ops/centers.
#include "graph/ops/centers/centers.hpp"
#include "test/graph/rows.hpp"

namespace caffe::graph {
namespace {

// What the centres get is no gradient: test/reference/forks has it.
const Row kCenterRows[] = {
    {"OffsetsFromCenters",
     {{5, 4}, Fixed({3, 4}), Below({5}, 3)},
     OF(OffsetsFromCenters(x[0], x[1], x[2]))},
};
TEST_ROWS(Center);

}  // namespace
}  // namespace caffe::graph
