#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <boost/shared_ptr.hpp>

#include "base/random.hpp"
#include "kernels/context.hpp"

struct cublasContext;  // NOLINT(readability-identifier-naming): what cublasHandle_t points to.

namespace caffe {

// The types in Caffe's signatures. Existing programs name boost::shared_ptr, so shared_ptr must be
// Boost's.
using boost::shared_ptr;
using std::map;
using std::string;
using std::vector;

// The kernel context and random stream that layers run with. Each net owns one; layers and fillers
// outside a net use their thread's.
struct Runtime {
  Context context;
  Random random;
};

// The settings of the calling thread. A new thread starts from the defaults.
class Caffe {
 public:
  enum Brew { CPU, GPU };

  // A Mersenne twister, the generator that Caffe uses: see framework/rng.hpp.
  class RNG {
   public:
    // Seeded by the system.
    RNG();
    explicit RNG(unsigned seed);

    // An rng_t, which copies of this object share.
    void* generator() { return generator_.get(); }

   private:
    shared_ptr<void> generator_;
  };

  // While a GpuScope exists, the thread is in GPU mode on `gpu`, unless that is null. Layers
  // written for Caffe then see the GPU of the net that calls them.
  class GpuScope {
   public:
    explicit GpuScope(Device* gpu);
    GpuScope(const GpuScope&) = delete;
    GpuScope& operator=(const GpuScope&) = delete;
    ~GpuScope();

   private:
    Brew mode_;
    int device_id_;
    Device* device_;
    uint64_t placement_;
  };

  static Caffe& Get();

  static Brew mode();
  // Applies to the nets that this thread builds or runs from now on, and to layers outside a net.
  // If there is no GPU, GPU mode logs a warning and computes on the CPU.
  static void set_mode(Brew mode);
  // Chooses the GPU for GPU mode. Warns if there is no GPU at all, and throws for an invalid id.
  static void SetDevice(int device_id);
  static int device_id();
  // Logs a description of that GPU.
  static void DeviceQuery();
  // Whether the GPU can be used.
  static bool CheckDevice(int device_id);
  // The first usable GPU from `start_id` on, or -1.
  static int FindDevice(int start_id = 0);
  // The device that this thread computes on, or null for the CPU.
  static Device* device();
  // A token that changes with each call of set_mode or SetDevice, and is unique across threads; 0
  // if this thread has called neither.
  static uint64_t placement();
  // The handle for the chosen GPU. Throws if there is no GPU.
  static cublasContext* cublas_handle();

  // Reseeds this thread's random stream, and that of each net when this thread next runs it. The
  // order of a data layer's records is fixed when its net is built.
  static void set_random_seed(uint64_t seed);
  // Seeded by the system until set_random_seed is called.
  static Random& random();
  // The generator for code written for Caffe. After set_random_seed it gives Caffe's numbers.
  static RNG& rng_stream();
  // A token that changes with each call of set_random_seed, and is unique across threads; 0 if this
  // thread has not called it.
  static uint64_t seeding();

  // This thread's rank in data-parallel training. In the TRAIN phase, a data layer that is set up
  // afterwards reads only this rank's shard of the records.
  static int solver_count();
  static void set_solver_count(int count);
  static int solver_rank();
  static void set_solver_rank(int rank);
  static bool root_solver() { return solver_rank() == 0; }
  static bool multiprocess();
  static void set_multiprocess(bool value);

  // Whether nets built from now on use graph optimisations and the tuned kernels, or run layer by
  // layer on the reference kernels. Initially false if the environment has DOPPIO_PLAN=off.
  static bool plan_enabled();
  static void set_plan_enabled(bool enabled);

  // The CPU's back end for elements of `type`, with memory from the heap.
  static const Context& context(ElementType type);
  // The same for `device`, if that is not null.
  static const Context& context(ElementType type, Device* device);

 private:
  Caffe() = default;
};

}  // namespace caffe
