#include "io/text/written_fields.hpp"

#include <map>
#include <set>

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "base/limits.hpp"
#include "proto/caffe.pb.h"

namespace caffe {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::Tokenizer;

// Protobuf's tokens, with their offsets. After an error there are no more.
class Tokens : private google::protobuf::io::ErrorCollector {
 public:
  explicit Tokens(const std::string& text)
      : text_(text), stream_(text.data(), static_cast<int>(text.size())), tokens_(&stream_, this) {
    tokens_.set_allow_f_after_float(true);
    tokens_.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
    Next();
  }

  bool failed() const { return failed_; }
  bool Is(Tokenizer::TokenType type) const { return !failed_ && tokens_.current().type == type; }
  bool Is(const char* symbol) const { return Is(Tokenizer::TYPE_SYMBOL) && word() == symbol; }
  bool AtEnd() const { return failed_ || Is(Tokenizer::TYPE_END); }
  const std::string& word() const { return tokens_.current().text; }
  int line() const { return tokens_.current().line + 1; }
  size_t begin() const { return begin_; }
  size_t end_of_last() const { return end_of_last_; }
  std::string_view Since(size_t offset) const {
    return text_.substr(offset, end_of_last_ - offset);
  }

  void Next() {
    end_of_last_ = begin_ + word().size();
    tokens_.Next();
    constexpr const char* kBlanks = " \t\n\v\f\r";
    begin_ = text_.find_first_not_of(kBlanks, end_of_last_);
    while (begin_ < text_.size() && text_[begin_] == '#') {
      begin_ = text_.find_first_not_of(kBlanks, text_.find('\n', begin_));
    }
  }

  bool Take(const char* symbol) {
    const bool found = Is(symbol);
    if (found) {
      Next();
    }
    return found;
  }

 private:
  void AddError(int line, int column, const std::string& message) override { failed_ = true; }

  std::string_view text_;
  bool failed_ = false;
  size_t begin_ = 0;
  size_t end_of_last_ = 0;
  google::protobuf::io::ArrayInputStream stream_;
  mutable Tokenizer tokens_;  // Its current() is not const.
};

// Each method that returns a bool gives false at an error of syntax.
class FieldWalker {
 public:
  FieldWalker(const std::string& text, FunctionRef<void(const WrittenField&)> visit)
      : tokens_(text), visit_(visit) {}

  // Up to the end of the block, or of the text.
  bool ReadFields(const Descriptor& type, int depth) {
    std::set<std::string> given;
    while (!tokens_.AtEnd() && !tokens_.Is("}") && !tokens_.Is(">")) {
      WrittenField written = {};
      written.owner = &type;
      written.line = tokens_.line();
      written.begin = tokens_.begin();
      if (!ReadName(&written)) {
        return false;
      }
      written.is_given_before = !given.insert(written.name).second;
      if (!ReadValue(written, depth)) {
        return false;
      }
    }
    return true;
  }

 private:
  const FieldDescriptor* Extension(const Descriptor& type, const std::string& full_name) {
    const auto [entry, is_new] = extensions_.try_emplace(full_name);
    if (is_new) {
      entry->second = type.file()->pool()->FindExtensionByName(full_name);
    }
    const FieldDescriptor* const found = entry->second;
    return found != nullptr && found->containing_type() == &type ? found : nullptr;
  }

  const FieldDescriptor* Find(const Descriptor& type, const std::string& name) {
    const FieldDescriptor* found =
        type.extension_range_count() > 0 ? Extension(type, "caffe." + name) : nullptr;
    found = found != nullptr ? found : type.FindFieldByName(name);
    if (found != nullptr || &type != V1LayerParameter::descriptor()) {
      return found;
    }
    found = Find(*LayerParameter::descriptor(), name);
    return found != nullptr && found->message_type() != nullptr && !found->is_repeated() ? found
                                                                                         : nullptr;
  }

  // A word, or the full name of an extension in brackets.
  bool ReadName(WrittenField* written) {
    if (tokens_.Is(Tokenizer::TYPE_IDENTIFIER)) {
      written->name = tokens_.word();
      written->field = Find(*written->owner, written->name);
      tokens_.Next();
      return true;
    }
    if (!tokens_.Take("[")) {
      return false;
    }
    std::string full_name;
    for (; tokens_.Is(Tokenizer::TYPE_IDENTIFIER) || tokens_.Is("."); tokens_.Next()) {
      full_name += tokens_.word();
    }
    written->name = "[" + full_name + "]";
    written->field = Extension(*written->owner, full_name);
    return tokens_.Take("]");
  }

  bool ReadValue(WrittenField written, int depth) {
    const bool has_colon = tokens_.Take(":");
    const size_t start = tokens_.begin();
    const auto finish = [&] {
      written.value = tokens_.Since(start);
      if (!tokens_.Take(",")) {
        tokens_.Take(";");
      }
      written.end = tokens_.end_of_last();
      if (!tokens_.failed()) {
        visit_(written);
      }
      return !tokens_.failed();
    };
    const Descriptor* const type = written.field ? written.field->message_type() : nullptr;
    if (type == nullptr || !Opens() || (tokens_.Is("[") && !written.field->is_repeated())) {
      return (Opens() ? SkipBrackets() : has_colon && SkipScalar()) && finish();
    }
    written.is_opened = true;
    if (!tokens_.Take("[")) {
      return ReadBlock(*type, depth) && finish();
    }
    while (!tokens_.Take("]")) {
      if (!ReadBlock(*type, depth) || !finish()) {
        return false;
      }
    }
    return tokens_.Take(",") || tokens_.Take(";") || !tokens_.failed();
  }

  bool ReadBlock(const Descriptor& type, int depth) {
    const char* const closing = tokens_.Is("<") ? ">" : "}";
    return depth < kDeepestNesting && (tokens_.Take("{") || tokens_.Take("<")) &&
           ReadFields(type, depth + 1) && tokens_.Take(closing);
  }

  bool Opens() const { return tokens_.Is("{") || tokens_.Is("<") || tokens_.Is("["); }

  bool SkipBrackets() {
    for (int open = 0; !tokens_.AtEnd();) {
      open += Opens() ? 1 : 0;
      open -= tokens_.Is("}") || tokens_.Is(">") || tokens_.Is("]") ? 1 : 0;
      tokens_.Next();
      if (open == 0) {
        return true;
      }
    }
    return false;
  }

  // Strings that follow one another are one.
  bool SkipScalar() {
    tokens_.Take("-");
    if (tokens_.AtEnd() || tokens_.Is(Tokenizer::TYPE_SYMBOL)) {
      return false;
    }
    const bool is_string = tokens_.Is(Tokenizer::TYPE_STRING);
    tokens_.Next();
    while (is_string && tokens_.Is(Tokenizer::TYPE_STRING)) {
      tokens_.Next();
    }
    return true;
  }

  Tokens tokens_;
  FunctionRef<void(const WrittenField&)> visit_;
  std::map<std::string, const FieldDescriptor*> extensions_;  // A search takes the pool's lock.
};

}  // namespace

void ForEachWrittenField(const std::string& text, const Descriptor& type,
                         FunctionRef<void(const WrittenField&)> visit) {
  FieldWalker(text, visit).ReadFields(type, 0);
}

}  // namespace caffe
