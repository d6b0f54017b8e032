#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace caffe {

// Whether standard error is a terminal that can redraw a line.
bool OnTerminal();

// "0:07", "12:30", "3:02:15".
std::string ClockTime(double seconds);

// One line on standard error that shows a job's progress and the time left. Writes nothing unless
// that is a terminal. The destructor erases the line. Use it from one thread at a time.
class ProgressBar {
 public:
  // `done` is where a resumed job starts. With a `total` of 0, only the count is shown.
  ProgressBar(std::string label, int64_t total, int64_t done = 0);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Clear(); }

  // Cheap enough for every item: the line is drawn ten times a second at most.
  void Update(int64_t done, const std::string& note = "");
  // Makes room for other output. The next Update draws the line again.
  void Clear();

 private:
  using Clock = std::chrono::steady_clock;

  std::string Line(int64_t done, const std::string& note, int columns) const;

  const bool enabled_ = OnTerminal();
  const std::string label_;
  const int64_t total_;
  const int64_t first_;
  const Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_;
  bool visible_ = false;
};

}  // namespace caffe
