#pragma once

#include <random>
#include <string>
#include <vector>

#include <google/protobuf/message.h>

namespace caffe {

// Changes a message a field at a time. Nearly every change to its bytes would stop at the parser.
class Mutator {
 public:
  // `words` are for strings, beside those that the message already has. They must outlive this.
  Mutator(const std::vector<std::string>& words, unsigned seed) : words_(words), random_(seed) {}

  void Mutate(google::protobuf::Message* root);

 private:
  using Field = google::protobuf::FieldDescriptor;
  using Message = google::protobuf::Message;

  void Collect(Message* message);
  const Field* ChooseField(const Message& message);
  void Change(Message* message, const Field* field);
  void SetLast(Message* message, const Field* field);
  void SetMessage(Message* message, const Field* field);
  std::string String(const Field* field);
  int64_t Integer();
  double Real();

  size_t Below(size_t bound) { return random_() % bound; }
  template <typename List>
  const auto& AnyOf(const List& list) {
    return list[Below(list.size())];
  }

  const std::vector<std::string>& words_;
  std::mt19937 random_;
  std::vector<Message*> messages_;
  std::vector<std::string> strings_;
};

}  // namespace caffe
