// A row for each function of graph/ops/losses.
#include <cfloat>

#include "graph/ops/losses/classification.hpp"
#include "graph/ops/losses/cross_entropy.hpp"
#include "graph/ops/losses/margins.hpp"
#include "test/graph/rows.hpp"

namespace caffe::graph {
namespace {

LabelAttributes ClassesAlong(int axis) { return {axis, false, 0, ""}; }
LabelAttributes Ignoring(int label) { return {1, true, label, ""}; }

Values SumAndCount(const CrossEntropy& loss) { return {loss.sum, loss.count}; }
Values OutputsOf(const Accuracies& accuracies) { return {accuracies.overall, accuracies.by_class}; }

// No probability is under its floor, where Caffe's gradient is not the true one.
const Row kCrossEntropyRows[] = {
    {"LabelLogLoss",
     {Between({4, 3}, 0.1, 1), Below({4}, 3)},
     OF(LabelLogLoss(x[0], x[1], 1e-20, ClassesAlong(1)))},
    {"LabelLogLossWithIgnoredLabels",
     {Between({2, 3, 2, 4}, 0.1, 1), Below({2, 2, 4}, 4)},
     OF(LabelLogLoss(x[0], x[1], 1e-20, Ignoring(3)))},
    {"SoftmaxLoss",
     {{4, 5}, Below({4}, 5)},
     OF(SumAndCount(SoftmaxLoss(x[0], x[1], FLT_MIN, ClassesAlong(1))))},
    {"SoftmaxLossAlongTheLastAxis",
     {{2, 3, 4}, Below({6}, 4)},
     OF(SumAndCount(SoftmaxLoss(x[0], x[1], FLT_MIN, ClassesAlong(2))))},
    {"SoftmaxLossWithIgnoredLabels",
     {{2, 3, 2, 4}, Below({2, 1, 2, 4}, 3)},
     OF(SumAndCount(SoftmaxLoss(x[0], x[1], FLT_MIN, Ignoring(1))))},
    {"WeightedSoftmaxLoss",
     {{2, 3, 4}, Fixed(Positive({2, 3, 4}))},
     OF(WeightedSoftmaxLoss(x[0], x[1], 1, 1e-20).sum,
        WeightedSoftmaxLoss(x[0], x[1], 2, 1e-20).sum)},
    {"Probabilities",
     {Fixed({2, 3, 4}), Below({2, 4}, 3), Fixed(Positive({2, 3, 4}))},
     OF(SoftmaxLoss(x[0], x[1], FLT_MIN, ClassesAlong(1)).probabilities,
        WeightedSoftmaxLoss(x[0], x[2], 1, 1e-20).probabilities)},
    {"SigmoidLoss",
     {Between({2, 3, 4}, -4, 4), Fixed(Between({2, 3, 4}, 0, 1))},
     OF(SumAndCount(SigmoidLoss(x[0], x[1], ClassesAlong(1))))},
    {"SigmoidLossWithIgnoredTargets",
     {{2, 3, 4}, Below({2, 3, 4}, 3)},
     OF(SumAndCount(SigmoidLoss(x[0], x[1], Ignoring(2))))},
};
TEST_ROWS(CrossEntropy);

const Row kClassificationRows[] = {
    {"OneHot", {Below({2, 4}, 3)}, OF(OneHot(x[0], {2, 4, 3}, ClassesAlong(2)))},
    {"OneHotWithIgnoredLabels", {Below({2, 4}, 4)}, OF(OneHot(x[0], {2, 3, 4}, Ignoring(3)))},
    {"TopKAccuracy",
     {Fixed({9, 4}), Below({9}, 4)},
     OF(OutputsOf(TopKAccuracy(x[0], x[1], 1, ClassesAlong(1))))},
    {"TopKAccuracyWithIgnoredLabels",
     {Fixed({2, 4, 2, 3}), Below({2, 2, 3}, 5)},
     OF(OutputsOf(TopKAccuracy(x[0], x[1], 2, Ignoring(4))))},
};
TEST_ROWS(Classification);

const Row kMarginRows[] = {
    {"PositivePart", {{3, 7}}, OF(PositivePart(x[0]))},
    // Caffe's gradient is the true one only where the guard is negligible beside the root.
    {"GuardedSqrt", {Positive({3, 7})}, OF(GuardedSqrt(x[0], 1e-9))},
};
TEST_ROWS(Margin);

}  // namespace
}  // namespace caffe::graph
