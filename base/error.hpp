#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

namespace caffe {

// What the library throws. what() is whole sentences for the user: the place, the cause, and
// perhaps advice. Programs should read the fields, as the wording may change.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause);

  // What is wrong, with the values.
  const std::string& cause() const { return fields_->cause; }
  // Where it happened, outermost first: `iteration 7: net.prototxt:41: layer "fc6" (Embed)`.
  const std::string& place() const { return fields_->place; }
  // The name of the layer that failed, or "".
  const std::string& layer() const { return fields_->layer; }
  // The record of a data source that is at fault, such as "train.txt:12", or "".
  const std::string& record() const { return fields_->record; }
  // The position, in its blob, of a label or an index that is out of range, or -1.
  int64_t element() const { return fields_->element; }

  // Each of these returns a copy of the error with more context.
  Error At(const std::string& outer_place) const;
  // `description` is how messages name the layer. Where nets are nested, the outermost layer is the
  // one reported.
  Error InLayer(const std::string& name, const std::string& description) const;
  // For an error in reading the record itself.
  Error InRecord(const std::string& record) const;
  // For an error that a layer found in a value that came from the record.
  Error CausedByRecord(const std::string& record) const;
  Error OfElement(int64_t position) const;
  Error WithAdvice(const std::string& sentence) const;

 private:
  struct Fields {
    std::string cause;
    std::string place;
    std::string layer;
    std::string record;
    std::string advice;  // Sentences, each after a space.
    int64_t element;
  };

  explicit Error(Fields fields);

  std::shared_ptr<const Fields> fields_;  // Shared, so that copying an Error cannot throw.
};

}  // namespace caffe
