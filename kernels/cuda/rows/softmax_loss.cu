// A team of threads takes each row of scores, and reads it once in each direction.
#include "kernels/cuda/blocks/columns.hpp"
#include "kernels/cuda/indices.hpp"
#include "kernels/cuda/padded_rows.hpp"
#include "kernels/cuda/powers.hpp"
#include "kernels/rounding.hpp"
#include "kernels/softmax_loss.hpp"

namespace caffe::kernels::cuda {
namespace {

// The scores as a matrix whose rows have no gaps; or undefined if the reference should take them.
Tensor RowsOfScores(const Context& context, const Tensor& scores, const Labels& labels) {
  if (ValueTypeOf(scores) != ElementType::kFloat32 || scores.count() == 0 ||
      labels.axis != scores.rank() - 1) {
    return Tensor();
  }
  const Shape shape = {scores.shape().count(0, labels.axis), scores.size(-1)};
  int64_t pitch = shape[1];
  bool even = scores.strides()[labels.axis] == 1;
  for (int axis = labels.axis - 1; axis >= 0; --axis) {
    const int64_t inner = scores.shape().count(axis + 1, labels.axis);
    if (scores.size(axis) > 1) {
      pitch = inner == 1 ? scores.strides()[axis] : pitch;
      even = even && scores.strides()[axis] == inner * pitch;
    }
  }
  return even ? scores.Strided(shape, {pitch, 1}) : context.Reshaped(scores, shape);
}

Indices<float> LabelsOfRows(const Context& context, const Tensor& rows, const Labels& labels,
                            const Tensor& values) {
  DOPPIO_REQUIRE(values.count() == rows.size(0), "scores of {} need {} labels, not {}.",
                 rows.shape(), rows.size(0), values.shape());
  Indices<float> indices = IndicesIn<float>(context, values, rows.size(1), Fault::kLabel);
  indices.has_ignored = labels.has_ignored;
  indices.ignored = labels.ignored;
  return indices;
}

// A matrix of scores, as the teams read it.
template <int kWidth>
struct ScoreRows {
  static constexpr int kAtOnce = 4;

  ScoreRows(const Context& context, const Tensor& x)
      : packs(context, x),
        elements(context, x),
        count(x.size(0)),
        classes(x.size(1)),
        pitch(x.strides()[0]),
        teams(Teams::For(classes / kWidth, kAtOnce)) {}

  int64_t blocks() const { return PiecesOf(count, teams.count()); }
  DOPPIO_IN_BLOCK int64_t RowOf(const Block& block) const {
    return block.index * teams.count() + teams.TeamOf(block);
  }

  // Calls use(first class, pack of scores) for a thread's part of the row, whose last few classes
  // come as packs of one.
  template <typename Use>
  DOPPIO_IN_BLOCK void ForPacks(int64_t row, int rank, const Use& use) const {
    const ColumnPart part = {0, rank, classes / kWidth, teams.size};
    const int64_t start = row * pitch / kWidth;
    part.ForRows<kAtOnce>(
        [&](int64_t k) { return packs.Fetch(start + k); },
        [&](int64_t k, const auto& fetched) { use(k * kWidth, packs.Open(fetched)); });
    for (int64_t k = part.end * kWidth + rank; k < classes; k += teams.size) {
      use(k, elements.Load(row * pitch + k));
    }
  }

  Held<float, kWidth> packs;
  Held<float, 1> elements;
  int64_t count;
  int64_t classes;
  int64_t pitch;
  Teams teams;
};

DOPPIO_IN_BLOCK float PowerBelow(float score, float largest) {
  return PowerOfTwo(kLog2OfE * (score - largest));
}

// The sum of exp(score - largest) over the scores of one thread, and the largest of them.
struct RunningTotal {
  template <int kWidth>
  DOPPIO_IN_BLOCK void Take(const Pack<float, kWidth>& scores) {
    float next = largest;
    for (int lane = 0; lane < kWidth; ++lane) {
      next = Max<float>::Join(next, scores[lane]);
    }
    float sum = 0;
    for (int lane = 0; lane < kWidth; ++lane) {
      sum += PowerBelow(scores[lane], next);
    }
    total = total * PowerBelow(largest, next) + sum;
    largest = next;
  }

  float largest = Max<float>::Nothing();
  float total = 0;
};

template <int kWidth>
void FindNormalizers(const Context& context, const Tensor& x, const SoftmaxNormalizers& found) {
  const ScoreRows<kWidth> rows(context, x);
  float* const largests = Elements<float>(context, found.largest);
  float* const totals = Elements<float>(context, found.total);
  ForEachBlock<kTeamThreads, TeamScratch<float>>(
      context, rows.blocks(), [=] DOPPIO_ON_GPU(const Block& block, TeamScratch<float>& scratch) {
        const int64_t row = rows.RowOf(block);
        const int rank = rows.teams.RankOf(block);
        RunningTotal own;
        if (row < rows.count) {
          rows.ForPacks(row, rank, [&](int64_t /*k*/, const auto& scores) { own.Take(scores); });
        }
        const float largest = rows.teams.template Join<Max<float>>(block, own.largest, scratch);
        const float total = rows.teams.template Join<Sum<float>>(
            block, own.total * PowerBelow(own.largest, largest), scratch);
        if (rank == 0 && row < rows.count) {
          largests[row] = largest;
          totals[row] = total;
        }
      });
}

SummedLoss SumNegativeLogLikelihoods(const Context& context, const Tensor& x,
                                     const SoftmaxNormalizers& by, Indices<float> labels,
                                     float floor) {
  SummedLoss loss = {context.Empty({}, ElementType::kFloat32),
                     context.Empty({}, ElementType::kFloat32)};
  const ScoreRows<1> rows(context, x);
  const float* const largests = Elements<float>(context, by.largest);
  const float* const totals = Elements<float>(context, by.total);
  float* const sum = Elements<float>(context, loss.sum);
  float* const count = Elements<float>(context, loss.count);
  Reduce<Sum<Pair<double>>>(
      context, {1, rows.count, true},
      [=] DOPPIO_ON_GPU(int64_t, int64_t row) -> Pair<double> {
        const int64_t label = labels[row];
        if (label < 0) {
          return {0, 0};
        }
        // NaN passes: a diverged net shows it in its loss.
        const float score = rows.elements.Load(row * rows.pitch + label)[0];
        const float probability = std::exp(score - largests[row]) / totals[row];
        return {-std::log(probability < floor ? floor : probability), 1};
      },
      [=] DOPPIO_ON_GPU(int64_t, Pair<double> sums) {
        *sum = sums.first;
        *count = sums.second;
      });
  return loss;
}

NormalizedLoss LossOfScores(const Context& context, const Tensor& scores, const Labels& labels,
                            double floor) {
  const Tensor x = RowsOfScores(context, scores, labels);
  if (!x.defined()) {
    return kernels::LossOfScores.Reference(
        context, kernels::StoredAs(context, scores, ValueTypeOf(scores)), labels, floor);
  }
  const Tensor values = PlainAs(context, ElementType::kFloat32, labels.values);
  const Indices<float> classes = LabelsOfRows(context, x, labels, values);
  const auto each = [&] {
    return context.Empty(scores.shape().With(labels.axis, 1), ValueTypeOf(x));
  };
  const SoftmaxNormalizers by = {each(), each()};
  VisitPackWidth<float>(x.strides()[0], {&x}, {}, [&](auto width) {
    FindNormalizers<decltype(width)::value>(context, x, by);
  });
  return {SumNegativeLogLikelihoods(context, x, by, classes, floor), by};
}

template <int kWidth>
struct ScoresGradient {
  template <int kCount>
  DOPPIO_IN_BLOCK void Store(int64_t element, const Pack<float, kCount>& slopes) const {
    if constexpr (kCount == kWidth) {
      dx.packs.Store(element / kWidth, slopes);
    } else {
      dx.elements.Store(element, slopes);
    }
  }

  DOPPIO_IN_BLOCK void operator()(const Block& block, NothingShared& /*shared*/) const {
    const int64_t row = x.RowOf(block);
    if (row >= x.count) {
      return;
    }
    const int64_t label = labels[row];
    const float gain = *factor;
    const float largest = largests[row];
    const float inverse = 1 / totals[row];
    x.ForPacks(row, x.teams.RankOf(block), [&](int64_t first, auto values) {
      const int own =
          label >= first && label < first + kWidth ? static_cast<int>(label - first) : -1;
      DOPPIO_UNROLL
      for (int lane = 0; lane < static_cast<int>(sizeof(values) / sizeof(float)); ++lane) {
        const float probability = PowerBelow(values[lane], largest) * inverse;
        values[lane] = label < 0 ? 0 : gain * (probability - (lane == own ? 1 : 0));
      }
      Store(row * dx.pitch + first, values);
    });
  }

  ScoreRows<kWidth> x;
  ScoreRows<kWidth> dx;
  Indices<float> labels;
  const float* largests;
  const float* totals;
  const float* factor;
};

Tensor LossOfScoresGradient(const Context& context, const Tensor& scores,
                            const SoftmaxNormalizers& by, const Labels& labels,
                            const Tensor& factor, ElementType type) {
  const Tensor x = RowsOfScores(context, scores, labels);
  if (!x.defined()) {
    return kernels::LossOfScoresGradient.Reference(
        context, kernels::StoredAs(context, scores, ValueTypeOf(scores)), by, labels, factor, type);
  }
  const Tensor values = PlainAs(context, ElementType::kFloat32, labels.values);
  const Tensor largest = context.Plain(by.largest);
  const Tensor total = context.Plain(by.total);
  const Tensor dx = EmptyPaddedRows(context, x.size(0), x.size(1), type);
  VisitPackWidth<float>(x.strides()[0], {&x, &dx}, {}, [&](auto width) {
    const ScoresGradient<decltype(width)::value> pass = {{context, x},
                                                         {context, dx},
                                                         LabelsOfRows(context, x, labels, values),
                                                         Elements<float>(context, largest),
                                                         Elements<float>(context, total),
                                                         Elements<float>(context, factor)};
    ForEachBlock<kTeamThreads, NothingShared>(context, pass.x.blocks(), pass);
  });
  const Shape padded = scores.shape().With(labels.axis, dx.strides()[0]);
  return dx.Strided(scores.shape(), Tensor::Borrow(nullptr, padded, type).strides());
}

}  // namespace

DOPPIO_TUNED_KERNEL(kCuda, LossOfScores);
DOPPIO_TUNED_KERNEL(kCuda, LossOfScoresGradient);

}  // namespace caffe::kernels::cuda
