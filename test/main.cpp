#include <glog/logging.h>
#include <gmock/gmock.h>

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  FLAGS_stderrthreshold = google::GLOG_WARNING;
  google::InitGoogleLogging(argv[0]);
  for (int severity = 0; severity < google::NUM_SEVERITIES; ++severity) {
    google::SetLogDestination(severity, "");  // No log files.
  }
  return RUN_ALL_TESTS();
}

// Clang's OpenMP never frees what it keeps for a thread that has ended.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): LeakSanitizer's name.
extern "C" const char* __lsan_default_suppressions() { return "leak:libomp.so\n"; }
