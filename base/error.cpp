#include "base/error.hpp"

#include <utility>

namespace caffe {
namespace {

std::string JoinedByColon(const std::string& outer, const std::string& inner) {
  return outer.empty() || inner.empty() ? outer + inner : outer + ": " + inner;
}

}  // namespace

Error::Error(const std::string& cause) : Error(Fields{cause, "", "", "", "", -1}) {}

Error::Error(Fields fields)
    : std::runtime_error(JoinedByColon(fields.place, fields.cause) + fields.advice),
      fields_(std::make_shared<const Fields>(std::move(fields))) {}

Error Error::At(const std::string& outer_place) const {
  Fields fields = *fields_;
  fields.place = JoinedByColon(outer_place, fields.place);
  return Error(std::move(fields));
}

Error Error::InLayer(const std::string& name, const std::string& description) const {
  Fields fields = *fields_;
  fields.layer = name;
  return Error(std::move(fields)).At(description);
}

Error Error::InRecord(const std::string& record) const {
  Fields fields = *fields_;
  fields.record = record;
  return Error(std::move(fields)).At(record);
}

Error Error::CausedByRecord(const std::string& record) const {
  Fields fields = *fields_;
  fields.record = record;
  return Error(std::move(fields)).WithAdvice("It comes from " + record + ".");
}

Error Error::OfElement(int64_t position) const {
  Fields fields = *fields_;
  fields.element = position;
  return Error(std::move(fields));
}

Error Error::WithAdvice(const std::string& sentence) const {
  Fields fields = *fields_;
  fields.advice += " " + sentence;
  return Error(std::move(fields));
}

}  // namespace caffe
