// What fine-tuning has to know of a kind of task. Each kind has a folder of its own.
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
  // What the data layers read, by file name. These are written beside the net, and hold whole
  // paths.
  std::map<std::string, std::string> lists;
};

// For AdamW, with a warm-up and then a cosine.
struct Recipe {
  int batch_size;
  double epochs;
  double rate;       // Of the backbone's weights.
  double head_rate;  // Of the new ones.
  double weight_decay;
};

// The layers that follow a backbone, whose names start with "head.". Each part starts with From.
struct Head {
  builder::Graph shared;
  // Losses, and metrics for the TEST phase. The first metric says which snapshot is best.
  builder::Graph training;
  // It ends in the model's one output.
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

  // Named "data", with the tops backbone.input and kTargetsBlob. In TEST it draws nothing.
  virtual LayerParameter DataLayer(Phase phase, const Backbone& backbone, int batch_size) const = 0;
  virtual Head HeadOn(const Backbone& backbone) const = 0;
};

// A kind of task, as its folder registers it.
struct TaskKind {
  std::string name;  // For --task.
  // What its data looks like, for the message when none fits: "a sub-folder for each class".
  std::string layout;
  // Of the kinds that recognise a path, the lowest is taken.
  int precedence;
  // Whether the file or folder is laid out for this task. It looks at names, and reads little.
  bool (*recognizes)(const std::string& path);
  // Reads and checks all of the data. Throws, with the file's name, on what cannot be trained on.
  std::unique_ptr<Task> (*read)(const std::string& path);
  // Whether any folder inside the data would become part of it.
  bool reads_every_folder = false;
};

struct TaskRegistration {
  explicit TaskRegistration(const TaskKind& kind);
};

// Of the kind `name`, or if that is empty, of the kind that the data shows.
const TaskKind& KindOfTask(const std::string& path, const std::string& name);

}  // namespace caffe
