#pragma once

#include <string>

namespace caffe {

// Tells the other processes of this machine, while it lives, that this one writes snapshots under
// `prefix`. Warns if one of them does already. It leaves no file, so a killed process leaves no
// stale claim.
class PrefixClaim {
 public:
  explicit PrefixClaim(const std::string& prefix);
  PrefixClaim(const PrefixClaim&) = delete;
  PrefixClaim& operator=(const PrefixClaim&) = delete;
  ~PrefixClaim();

 private:
  int folder_;  // A descriptor, or -1 if the folder cannot be opened.
};

}  // namespace caffe
