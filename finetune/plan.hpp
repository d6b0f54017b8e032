// From a task and a backbone to the ordinary nets and solver that fine-tune it.
#pragma once

#include "finetune/task.hpp"

namespace caffe {

// The files of a run's folder.
constexpr char kNetFile[] = "net.prototxt";
constexpr char kSolverFile[] = "solver.prototxt";
constexpr char kDeployFile[] = "deploy.prototxt";
constexpr char kStartWeightsFile[] = "pretrained.caffemodel";
constexpr char kBestWeightsFile[] = "best.caffemodel";
constexpr char kOnnxFile[] = "model.onnx";
constexpr char kReportFile[] = "report.html";
constexpr char kRunPrefix[] = "snapshots/finetune";

struct Plan {
  NetParameter net;  // For both phases.
  NetParameter deploy;
  SolverParameter solver;
  NetParameter start_weights;
  std::map<std::string, std::string> lists;
};

// The names of files in it are relative to the folder that it will be written to.
Plan PlanFor(const Task& task, const Backbone& backbone, const Recipe& recipe);

}  // namespace caffe
