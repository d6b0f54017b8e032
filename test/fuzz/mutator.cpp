#include "test/fuzz/mutator.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <iterator>

namespace caffe {

void Mutator::Mutate(Message* root) {
  do {
    messages_.clear();
    strings_ = {""};
    Collect(root);
    Message* const message = AnyOf(messages_);
    if (message->GetDescriptor()->field_count() > 0) {
      Change(message, ChooseField(*message));
    }
  } while (Below(2) == 0);
}

void Mutator::Collect(Message* message) {
  messages_.push_back(message);
  const google::protobuf::Reflection& access = *message->GetReflection();
  std::vector<const Field*> fields;
  access.ListFields(*message, &fields);
  for (const Field* field : fields) {
    const bool repeated = field->is_repeated();
    for (int i = 0; i < (repeated ? access.FieldSize(*message, field) : 1); ++i) {
      if (field->type() == Field::TYPE_MESSAGE) {
        Collect(repeated ? access.MutableRepeatedMessage(message, field, i)
                         : access.MutableMessage(message, field));
      } else if (field->cpp_type() == Field::CPPTYPE_STRING) {
        strings_.push_back(repeated ? access.GetRepeatedString(*message, field, i)
                                    : access.GetString(*message, field));
      }
    }
  }
}

const Mutator::Field* Mutator::ChooseField(const Message& message) {
  std::vector<const Field*> present;
  message.GetReflection()->ListFields(message, &present);
  if (!present.empty() && Below(2) == 0) {
    return AnyOf(present);
  }
  return message.GetDescriptor()->field(Below(message.GetDescriptor()->field_count()));
}

void Mutator::Change(Message* message, const Field* field) {
  const google::protobuf::Reflection& access = *message->GetReflection();
  const int size = field->is_repeated() ? access.FieldSize(*message, field) : 0;
  if (Below(10) == 0) {
    access.ClearField(message, field);
  } else if (size == 0 || Below(4) == 0) {
    SetLast(message, field);
  } else {  // Removes an element, or replaces it.
    const int index = static_cast<int>(Below(size));
    const bool replaces = Below(4) > 0;
    if (replaces) {
      SetLast(message, field);
    }
    access.SwapElements(message, field, index, replaces ? size : size - 1);
    access.RemoveLast(message, field);
  }
}

// Adds to a repeated field, and sets any other.
void Mutator::SetLast(Message* message, const Field* field) {
  using Access = google::protobuf::Reflection;
  const Access& access = *message->GetReflection();
  const auto put = [&](auto set, auto add, const auto& value) {
    (access.*(field->is_repeated() ? add : set))(message, field, value);
  };
  switch (field->cpp_type()) {
    case Field::CPPTYPE_INT32:
      return put(&Access::SetInt32, &Access::AddInt32, Integer());
    case Field::CPPTYPE_INT64:
      return put(&Access::SetInt64, &Access::AddInt64, Integer());
    case Field::CPPTYPE_UINT32:
      return put(&Access::SetUInt32, &Access::AddUInt32, Integer());
    case Field::CPPTYPE_UINT64:
      return put(&Access::SetUInt64, &Access::AddUInt64, Integer());
    case Field::CPPTYPE_FLOAT:
      return put(&Access::SetFloat, &Access::AddFloat, Real());
    case Field::CPPTYPE_DOUBLE:
      return put(&Access::SetDouble, &Access::AddDouble, Real());
    case Field::CPPTYPE_BOOL:
      return put(&Access::SetBool, &Access::AddBool, Below(2) == 0);
    case Field::CPPTYPE_ENUM:
      return put(&Access::SetEnum, &Access::AddEnum,
                 field->enum_type()->value(Below(field->enum_type()->value_count())));
    case Field::CPPTYPE_STRING:
      return put(&Access::SetString, &Access::AddString, String(field));
    case Field::CPPTYPE_MESSAGE:
      return SetMessage(message, field);
  }
}

// Often a copy of another of its type.
void Mutator::SetMessage(Message* message, const Field* field) {
  std::vector<const Message*> models;
  std::copy_if(
      messages_.begin(), messages_.end(), std::back_inserter(models),
      [&](const Message* other) { return other->GetDescriptor() == field->message_type(); });
  const std::string bytes =
      models.empty() || Below(4) == 0 ? "" : AnyOf(models)->SerializePartialAsString();
  const google::protobuf::Reflection& access = *message->GetReflection();
  (field->is_repeated() ? access.AddMessage(message, field) : access.MutableMessage(message, field))
      ->ParsePartialFromString(bytes);
}

// Bytes become a few 64-bit integers, which is how ONNX stores axes and sizes.
std::string Mutator::String(const Field* field) {
  if (field->type() != Field::TYPE_BYTES || Below(4) == 0) {
    return AnyOf(Below(2) == 0 ? words_ : strings_);
  }
  std::vector<int64_t> numbers(1 + Below(4));
  std::generate(numbers.begin(), numbers.end(), [&] { return Integer(); });
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(int64_t)};
}

int64_t Mutator::Integer() {
  static constexpr std::array<int64_t, 14> kEdges = {
      17,      33,      100,     255,      1000,      46341,     65536,
      1 << 30, INT_MAX, INT_MIN, UINT_MAX, 1LL << 40, INT64_MAX, INT64_MIN};
  return Below(3) == 0 ? AnyOf(kEdges) : static_cast<int64_t>(Below(11)) - 2;
}

double Mutator::Real() {
  static constexpr std::array<double, 10> kEdges = {0.5,   0.99, 1e-6, 1e-30,    3e38,
                                                    -3e38, 1e10, NAN,  INFINITY, -INFINITY};
  return Below(2) == 0 ? AnyOf(kEdges) : static_cast<double>(Integer());
}

}  // namespace caffe
