// Shows how well the distance between two images' features tells if they are of one class.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <glog/logging.h>

#include "base/error.hpp"
#include "framework/net.hpp"

namespace {

constexpr int kBatches = 100;

// The distances of the test pairs, in rising order.
struct Distances {
  std::vector<float> same;
  std::vector<float> different;
};

Distances Measure(caffe::Net<float>* net) {
  const caffe::Blob<float>& left = net->blob("left_features");
  const caffe::Blob<float>& right = net->blob("right_features");
  const caffe::Blob<float>& same = net->blob("same");
  Distances distances;
  for (int batch = 0; batch < kBatches; ++batch) {
    net->Forward();
    for (int pair = 0; pair < left.shape(0); ++pair) {
      float distance = 0;
      for (int i = 0; i < left.shape(1); ++i) {
        distance = std::hypot(distance, left.data_at({pair, i}) - right.data_at({pair, i}));
      }
      (same.cpu_data()[pair] == 1 ? distances.same : distances.different).push_back(distance);
    }
  }
  std::sort(distances.same.begin(), distances.same.end());
  std::sort(distances.different.begin(), distances.different.end());
  return distances;
}

double ShareBelow(const std::vector<float>& sorted, float bound) {
  const double count = std::lower_bound(sorted.begin(), sorted.end(), bound) - sorted.begin();
  return count / sorted.size();
}

// The chance that a pair of one class is closer than a pair of two.
double AreaUnderRocCurve(const Distances& distances) {
  double sum = 0;
  for (const float distance : distances.different) {
    sum += ShareBelow(distances.same, distance);
  }
  return sum / distances.different.size();
}

std::string Bar(const std::vector<float>& sorted, float low, float high) {
  const double share = ShareBelow(sorted, high) - ShareBelow(sorted, low);
  return fmt::format("{:3.0f}% {}", 100 * share, std::string(std::lround(30 * share), '#'));
}

void PrintHistogram(const Distances& distances) {
  constexpr int kBins = 6;
  constexpr float kWidth = 0.2;
  fmt::print("{:12}{:36}{}\n", "Distance", "Same class", "Different classes");
  for (int bin = 0; bin < kBins; ++bin) {
    const float low = bin * kWidth;
    const float high = bin + 1 < kBins ? low + kWidth : INFINITY;
    fmt::print("{:.1f} to {:<5.1f}{:36}{}\n", low, high, Bar(distances.same, low, high),
               Bar(distances.different, low, high));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    throw caffe::Error("usage: distances MODEL WEIGHTS");
  }
  FLAGS_minloglevel = google::GLOG_WARNING;
  caffe::Caffe::set_random_seed(1);
  caffe::Net<float> net(argv[1], caffe::TEST);
  const Distances untrained = Measure(&net);
  net.CopyTrainedLayersFrom(argv[2]);
  const Distances trained = Measure(&net);

  PrintHistogram(trained);
  fmt::print("\nA same-class pair is closer than a different-class pair {:.1f}% of the time.\n",
             100 * AreaUnderRocCurve(trained));
  fmt::print("With random weights: {:.1f}%.\n", 100 * AreaUnderRocCurve(untrained));
} catch (const caffe::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
