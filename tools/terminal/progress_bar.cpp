#include "tools/terminal/progress_bar.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.hpp"

namespace caffe {
namespace {

constexpr auto kRedrawInterval = std::chrono::milliseconds(100);
constexpr int kWidestBar = 30;
constexpr int kNarrowestBar = 5;
constexpr const char* kEraseLine = "\r\033[K";

int TerminalColumns() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

bool OnTerminal() {
  const char* const kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::string ClockTime(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) {
    return fmt::format("{}:{:02}", whole / 60, whole % 60);
  }
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

ProgressBar::ProgressBar(std::string label, int64_t total, int64_t done)
    : label_(std::move(label)), total_(total), first_(done) {}

void ProgressBar::Update(int64_t done, const std::string& note) {
  if (!enabled_ || (visible_ && Clock::now() - drawn_ < kRedrawInterval)) {
    return;
  }
  // A line that reached the last column would wrap, and could not be erased.
  const int columns = TerminalColumns() - 1;
  std::fputs((kEraseLine + Line(done, note, columns).substr(0, columns)).c_str(), stderr);
  drawn_ = Clock::now();
  visible_ = true;
}

void ProgressBar::Clear() {
  if (std::exchange(visible_, false)) {
    std::fputs(kEraseLine, stderr);
  }
}

std::string ProgressBar::Line(int64_t done, const std::string& note, int columns) const {
  std::string figures = note.empty() ? "" : "  " + ForTerminal(note);
  if (total_ <= 0) {
    return fmt::format("{} {}{}", label_, done, figures);
  }
  figures = fmt::format("{}/{}{}", done, total_, figures);
  if (done > first_) {
    const double elapsed = std::chrono::duration<double>(Clock::now() - started_).count();
    const int64_t left = std::max<int64_t>(total_ - done, 0);
    figures += fmt::format("  {} left", ClockTime(elapsed / (done - first_) * left));
  }
  const int room = columns - static_cast<int>(label_.size() + figures.size()) - 4;
  const int width = std::min(room, kWidestBar);
  if (width < kNarrowestBar) {
    return label_ + " " + figures;
  }
  const std::string filled(std::clamp<int64_t>(done, 0, total_) * width / total_, '=');
  return fmt::format("{} [{:<{}}] {}", label_, filled, width, figures);
}

}  // namespace caffe
