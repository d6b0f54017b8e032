#include "finetune/layouts/parts.hpp"

#include "io/text/lines.hpp"

namespace caffe {

Part PartNamed(std::string_view word) {
  if (IsTitled(word, {"train", "training", "trainval", "trainset", "trainingset"})) {
    return Part::kTraining;
  }
  if (IsTitled(word, {"val", "valid", "validation", "valset", "validationset", "dev"})) {
    return Part::kValidation;
  }
  return IsTitled(word, {"test", "testing", "testset", "eval"}) ? Part::kTest : Part::kUnspecified;
}

Part PartNamedIn(const Path& path) {
  Part part = Part::kUnspecified;
  for (const Path& name : path) {
    // Of two such words in a row, as in "train_val" or "test-dev", the first counts.
    Part before = Part::kUnspecified;
    for (const std::string_view word : SplitWords(name.native(), "_-.")) {
      const Part named = PartNamed(word);
      part = named != Part::kUnspecified && before == Part::kUnspecified ? named : part;
      before = named;
    }
  }
  return part;
}

}  // namespace caffe
