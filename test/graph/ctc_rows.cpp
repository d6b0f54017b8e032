// A row for each function of graph/ops/ctc.
#include "graph/ops/ctc/ctc.hpp"
#include "test/graph/rows.hpp"

namespace caffe::graph {
namespace {

const Row kCtcRows[] = {
    {"CtcLoss", {{7, 4, 3}, Below({4, 3}, 3)}, OF(CtcLoss(x[0], x[1], 0), CtcLoss(x[0], x[1], 2))},
    {"CtcLossOfTooFewSteps", {{2, 4, 3}, Below({4, 3}, 3)}, OF(CtcLoss(x[0], x[1], 0))},
    {"CtcCollapse",
     {Below({6, 2}, 3)},
     OF(CtcCollapse(x[0], 0, true), CtcCollapse(x[0], 1, false))},
    {"CtcAccuracies", {Below({4, 5}, 3), Below({4, 2}, 3)}, OF(CtcAccuracies(x[0], x[1], {3, 0}))},
};
TEST_ROWS(Ctc);

}  // namespace
}  // namespace caffe::graph
