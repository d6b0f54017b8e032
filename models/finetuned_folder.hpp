// The folder that `doppio finetune` writes.
#pragma once

#include <optional>
#include <string>

namespace caffe {

constexpr char kNetFile[] = "net.prototxt";
constexpr char kSolverFile[] = "solver.prototxt";
constexpr char kDeployFile[] = "deploy.prototxt";
constexpr char kStartWeightsFile[] = "pretrained.caffemodel";
constexpr char kBestWeightsFile[] = "best.caffemodel";
constexpr char kOnnxFile[] = "model.onnx";
constexpr char kReportFile[] = "report.html";
constexpr char kRunPrefix[] = "snapshots/finetune";

// The layers that fine-tuning adds to a backbone have names that start with this.
constexpr char kHeadPrefix[] = "head.";

struct FinetunedFolder {
  std::string training_net;
  std::string deploy_net;
  std::string weights;
};

// The folder's files, if `path` is a folder with a deploy.prototxt. Uses `weights` if that is not
// empty; otherwise throws if training has not yet written any.
std::optional<FinetunedFolder> AsFinetunedFolder(const std::string& path,
                                                 const std::string& weights);

}  // namespace caffe
