#include "graph/passes/recompute.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "graph/passes/fold.hpp"

namespace caffe::graph {
namespace {

// What a cut after each layer would mean.
struct Cuts {
  std::vector<double> needed_so_far;  // In bytes, as is the next.
  std::vector<double> crossing;
  // The crossing values that the backward pass does not read. Fusion may have done away with those.
  std::vector<int> unneeded_crossing;
};

// The layer that computes a value, and the last that reads it or a view of it.
struct Span {
  int made = 0;
  int last_read = 0;
};

bool IsLarge(const Graph& graph, int value) {
  return graph.producer(value) >= 0 && graph.type(value).shape.count() > kSmallValue;
}

std::vector<Span> SpansOf(const Graph& graph) {
  std::vector<Span> spans(graph.value_count());
  for (int index = 0; index < graph.node_count(); ++index) {
    const Node& node = graph.node(index);
    for (const int input : node.inputs) {
      if (input != kNoValue) {
        spans[WithoutViews(graph, input)].last_read = node.origin.first;
      }
    }
    for (const int output : node.outputs) {
      spans[output] = {node.origin.first, node.origin.first};
    }
  }
  return spans;
}

Cuts CutsOf(const Graph& graph, const std::vector<Span>& spans, const std::vector<bool>& needed) {
  const int layers = graph.node(graph.node_count() - 1).origin.last + 1;
  Cuts cuts = {std::vector<double>(layers), std::vector<double>(layers), std::vector<int>(layers)};
  for (int value = 0; value < graph.value_count(); ++value) {
    if (IsLarge(graph, value)) {
      const double bytes = needed[value] ? graph.type(value).bytes() : 0;
      const int unneeded = needed[value] ? 0 : 1;
      cuts.needed_so_far[spans[value].made] += bytes;
      cuts.crossing[spans[value].made] += bytes;
      cuts.crossing[spans[value].last_read] -= bytes;
      cuts.unneeded_crossing[spans[value].made] += unneeded;
      cuts.unneeded_crossing[spans[value].last_read] -= unneeded;
    }
  }
  const auto add_up = [](auto& terms) {
    std::partial_sum(terms.begin(), terms.end(), terms.begin());
  };
  add_up(cuts.needed_so_far);
  add_up(cuts.crossing);
  add_up(cuts.unneeded_crossing);
  return cuts;
}

// The layers to cut after, so that no more than `budget` is held; nothing if it finds no way.
std::optional<std::vector<int>> CutWithin(const Cuts& cuts, double budget) {
  std::vector<int> chosen;
  double dropped = 0;  // The needed bytes before this piece, less the checkpoints.
  while (cuts.needed_so_far.back() - dropped > budget) {
    int best = -1;
    double most_dropped = dropped;
    const double start = chosen.empty() ? 0 : cuts.needed_so_far[chosen.back()];
    for (int layer = chosen.empty() ? 0 : chosen.back() + 1;
         cuts.needed_so_far[layer] - dropped <= budget; ++layer) {
      const double then_dropped =
          dropped + cuts.needed_so_far[layer] - start - cuts.crossing[layer];
      if (cuts.unneeded_crossing[layer] == 0 && then_dropped > most_dropped) {
        best = layer;
        most_dropped = then_dropped;
      }
    }
    if (best < 0) {
      return std::nullopt;
    }
    chosen.push_back(best);
    dropped = most_dropped;
  }
  return chosen;
}

}  // namespace

std::vector<int> ChooseCheckpoints(const Graph& graph, const std::vector<int>& needed) {
  if (graph.node_count() == 0) {
    return needed;
  }
  std::vector<bool> is_needed(graph.value_count());
  for (const int value : needed) {
    is_needed[value] = true;
  }
  const std::vector<Span> spans = SpansOf(graph);
  const Cuts cuts = CutsOf(graph, spans, is_needed);
  std::vector<int> chosen;
  for (double budget = cuts.needed_so_far.back(); budget > kSmallValue; budget *= 0.95) {
    const std::optional<std::vector<int>> fewer = CutWithin(cuts, budget);
    if (!fewer) {
      break;
    }
    chosen = *fewer;
  }
  std::vector<int> kept;
  for (const int value : needed) {
    const auto next_cut = std::lower_bound(chosen.begin(), chosen.end(), spans[value].made);
    if (!IsLarge(graph, value) || next_cut == chosen.end() || *next_cut < spans[value].last_read) {
      kept.push_back(value);
    }
  }
  return kept;
}

}  // namespace caffe::graph
