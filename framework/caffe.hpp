#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <boost/shared_ptr.hpp>

#include "base/random.hpp"
#include "kernels/context.hpp"

namespace caffe {

// The names in Caffe's signatures. Programs spell out boost::shared_ptr, so it has to be that one.
using boost::shared_ptr;
using std::map;
using std::string;
using std::vector;

// What layers run with. A net owns one; layers and fillers outside a net use their thread's.
struct Runtime {
  Context context;
  Random random;
};

// The settings of the calling thread. A new thread starts from the defaults.
class Caffe {
 public:
  enum Brew { CPU, GPU };

  Caffe() = delete;

  static Brew mode();
  // This build has no GPU back end: it remembers the mode, warns, and computes on the CPU.
  static void set_mode(Brew mode);

  // Restarts this thread's random stream, and that of each net when this thread next runs it.
  // The order of a data layer's records is fixed when its net is built.
  static void set_random_seed(uint64_t seed);
  // Seeded by the system until set_random_seed is called.
  static Random& random();
  // Differs after each call of set_random_seed, on any thread; 0 if this thread has made none.
  static uint64_t seeding();

  // Whether nets made from now on use the plan and the tuned kernels, or run layer by layer on
  // the reference kernels. It starts false if the environment has DOPPIO_PLAN=off.
  static bool plan_enabled();
  static void set_plan_enabled(bool enabled);

  // The back end for elements of `type`, with memory from the heap.
  static const Context& context(ElementType type);
};

}  // namespace caffe
