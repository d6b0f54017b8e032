#include "io/text/typography.hpp"

#include <algorithm>
#include <array>

namespace caffe {
namespace {

// One character: as it was typed, and as it was meant.
struct Glyph {
  std::string_view typed;
  char meant;
};

constexpr std::array<Glyph, 20> kLookalikes = {{
    {"\u201C", '"'}, {"\u201D", '"'},  {"\u201E", '"'},  {"\u2033", '"'}, {"\u00AB", '"'},
    {"\u00BB", '"'}, {"\u2018", '\''}, {"\u2019", '\''}, {"\u00A0", ' '}, {"\u2002", ' '},
    {"\u2003", ' '}, {"\u2009", ' '},  {"\u200B", ' '},  {"\u202F", ' '}, {"\u3000", ' '},
    {"\uFEFF", ' '}, {"\u2212", '-'},  {"\u2013", '-'},  {"\uFF1A", ':'}, {"\uFF0C", ','},
}};

Glyph FirstGlyph(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) >= 0x80) {
    for (const Glyph& glyph : kLookalikes) {
      if (text.substr(0, glyph.typed.size()) == glyph.typed) {
        return glyph;
      }
    }
  }
  return {text.substr(0, 1), text[0]};
}

// Copies the rest of a string that `opening` began, and returns what follows it on the line.
std::string_view CopyString(const Glyph& opening, std::string_view line, std::string* out) {
  // Between two straight quotes, a curly one is part of the string.
  const bool straight =
      opening.typed.size() == 1 && line.find(opening.meant) != std::string_view::npos;
  while (!line.empty()) {
    const Glyph glyph = FirstGlyph(line);
    if (glyph.meant == opening.meant && (!straight || glyph.typed == opening.typed)) {
      *out += glyph.meant;
      return line.substr(glyph.typed.size());
    }
    const size_t length = std::min(glyph.meant == '\\' ? 2 : glyph.typed.size(), line.size());
    *out += line.substr(0, length);
    line.remove_prefix(length);
  }
  return line;
}

void StraightenLine(std::string_view line, std::string* out) {
  while (!line.empty() && line[0] != '#') {
    const Glyph glyph = FirstGlyph(line);
    *out += glyph.meant;
    line.remove_prefix(glyph.typed.size());
    if (glyph.meant == '"' || glyph.meant == '\'') {
      line = CopyString(glyph, line, out);
    }
  }
  *out += line;
}

}  // namespace

std::string NormalizeTypography(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    StraightenLine(text.substr(0, length), &out);
    text.remove_prefix(length);
  }
  return out;
}

size_t BlankLength(std::string_view text) {
  const Glyph glyph = text.empty() ? Glyph{} : FirstGlyph(text);
  return glyph.meant == ' ' || glyph.meant == '\t' || glyph.meant == '\n' ? glyph.typed.size() : 0;
}

}  // namespace caffe
