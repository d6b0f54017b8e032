// The page of `doppio report`. This gathers its data as JSON, and the script in page/ shows that.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "report/review/review.hpp"
#include "report/run.hpp"
#include "report/sketch.hpp"

namespace caffe {

// A section of the page, or the reason it is missing. With neither, the section does not apply.
template <typename Value>
struct PagePart {
  // Takes what `make` returns, or the message of the Error that it throws.
  template <typename Make>
  void Try(const Make& make) {
    try {
      value = make();
    } catch (const Error& error) {
      trouble = error.what();
    }
  }

  std::optional<Value> value;
  std::string trouble;
};

struct LayerTimes {
  // The times of layers that run as one fused step, in milliseconds.
  struct Step {
    std::string name;
    double forward;
    double backward;
  };

  std::vector<Step> steps;
  std::string machine;
};

// All that the page says of one run.
struct RunFindings {
  std::string name;
  RecordedRun run;
  PagePart<NetSketch> net = {};
  PagePart<std::string> drawing = {};  // As SVG.
  PagePart<LayerTimes> times = {};
  PagePart<ReviewedSnapshot> review = {};
};

// One HTML document, which needs no other file and no network.
std::string ReportPage(const std::vector<RunFindings>& runs);

}  // namespace caffe
