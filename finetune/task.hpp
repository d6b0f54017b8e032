// The interface between fine-tuning and a kind of task. Each kind has a folder of its own.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "builder/nodes.hpp"
#include "models/pretrained.hpp"

namespace caffe {

// The second top of each task's data layer.
constexpr char kTargetsBlob[] = "label";

// A data set that has been read and checked, and is split for training and validation.
struct TaskData {
  std::vector<std::string> class_names;  // By label.
  int64_t training_images;
  int64_t validation_images;
  // The median, over the images, of the geometric mean of their two sides.
  int typical_side;
  // The list files that the data layers read, by file name. They are written beside the net, and
  // hold absolute paths.
  std::map<std::string, std::string> lists;
};

// Hyperparameters for AdamW, with a warm-up and then cosine decay.
struct Recipe {
  int batch_size;
  double epochs;
  double rate;       // The learning rate of the backbone.
  double head_rate;  // The learning rate of the new layers.
  double weight_decay;
};

// The layers that follow a backbone, whose names start with "head.". Each part starts with From.
struct Head {
  builder::Graph shared;
  // Losses, and metrics for the TEST phase. The first metric selects the best snapshot.
  builder::Graph training;
  // The layers that produce the deployed model's one output.
  builder::Graph deployment;
};

class Task {
 public:
  virtual ~Task() = default;

  virtual const TaskData& data() const = 0;
  virtual Features features() const = 0;
  // The side of the net's input, unless the user gives one. The model was trained on `usual_size`.
  virtual int SizeFor(int usual_size) const = 0;
  virtual Recipe RecipeFor(const Backbone& backbone) const = 0;

  // A layer named "data", with the tops backbone.input and kTargetsBlob. It uses no randomness in
  // the TEST phase.
  virtual LayerParameter DataLayer(Phase phase, const Backbone& backbone, int batch_size) const = 0;
  virtual Head HeadOn(const Backbone& backbone) const = 0;
};

// A kind of task, as its folder registers it.
struct TaskKind {
  std::string name;  // For --task.
  // The expected data layout, for the error when no task matches: "a sub-folder for each class".
  std::string layout;
  // If several kinds recognise a path, the one with the lowest value is used.
  int precedence;
  // Whether the file or folder is laid out for this task. It looks at names, and reads little.
  bool (*recognizes)(const std::string& path);
  // Reads and checks all of the data. Throws on data that cannot be trained on, and names the file.
  std::unique_ptr<Task> (*read)(const std::string& path);
  // Whether every sub-folder of the data is read as part of the data set.
  bool reads_every_folder = false;
};

struct TaskRegistration {
  explicit TaskRegistration(const TaskKind& kind);
};

// The kind called `name`, or if that is empty, the kind detected from the data at `path`.
const TaskKind& KindOfTask(const std::string& path, const std::string& name);

}  // namespace caffe
