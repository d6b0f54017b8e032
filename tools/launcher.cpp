#include "tools/launcher.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <dlfcn.h>
#include <glog/logging.h>
#include <link.h>
#include <sched.h>
#include <unistd.h>

#include "base/check.hpp"
#include "base/processor.hpp"
#include "base/threads.hpp"
#include "solvers/parallel/host_communicator.hpp"
#include "tools/program.hpp"

namespace caffe {
namespace {

constexpr const char* kMpiPlugin = "libdoppio_mpi.so";

// The program or the Python extension that this code is part of.
std::filesystem::path OwnFile() {
  Dl_info symbol = {};
  void* object = nullptr;
  const bool is_found = dladdr1(kMpiPlugin, &symbol, &object, RTLD_DL_LINKMAP) != 0;
  const std::string name = is_found ? static_cast<const link_map*>(object)->l_name : "";
  return name.empty() ? ProgramFile() : name;
}

// Beside the program where it was built, in lib/ where it was installed, and beside the extension.
std::filesystem::path FindMpiPlugin() {
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::canonical(OwnFile(), ignored).parent_path();
  for (const auto& path : {folder / kMpiPlugin, folder.parent_path() / "lib" / kMpiPlugin}) {
    if (std::filesystem::exists(path, ignored)) {
      return path;
    }
  }
  Fail(
      "an MPI launcher has started {} processes, but this installation has no {}, which joins "
      "them. Install Doppio again, with pip, the .deb or ./dev install.",
      LaunchedRanks(), kMpiPlugin);
}

std::shared_ptr<Communicator> JoinMpiJob() {
  // Open MPI's own plugins look for its symbols.
  void* const library = dlopen(FindMpiPlugin().c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const entry = library != nullptr ? dlsym(library, "DoppioJoinMpiJob") : nullptr;
  DOPPIO_REQUIRE(entry != nullptr,
                 "the MPI plugin cannot be loaded: {}. Install Open MPI (openmpi-bin).", dlerror());
  std::unique_ptr<Transport> transport(reinterpret_cast<decltype(&DoppioJoinMpiJob)>(entry)());
  DOPPIO_REQUIRE(transport != nullptr, "this MPI library cannot be used from several threads.");
  DOPPIO_REQUIRE(transport->size() == LaunchedRanks(),
                 "the launcher has started {} processes, but Open MPI finds {}. Start them with "
                 "Open MPI's mpirun, or with srun --mpi=pmix.",
                 LaunchedRanks(), transport->size());
  return MakeHostCommunicator(std::move(transport));
}

bool IsSet(const char* variable) { return std::getenv(variable) != nullptr; }

bool IsBoundByDefault() {
  const auto choices = {"OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_list",
                        "OMPI_MCA_hwloc_base_cpu_set", "OMPI_MCA_orte_rankfile"};
  const char* const mapping = std::getenv("OMPI_MCA_rmaps_base_mapping_policy");
  return IsSet("OMPI_MCA_orte_bound_at_launch") &&
         std::none_of(choices.begin(), choices.end(), IsSet) &&
         (mapping == nullptr || strcasestr(mapping, "pe=") == nullptr);
}

std::string MachineName() {
  std::array<char, HOST_NAME_MAX + 1> name = {};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

// A number for the machine, then the cores that this process may use.
std::vector<double> MachineAndCores() {
  std::vector<double> place = {static_cast<double>(std::hash<std::string>()(MachineName()))};
  cpu_set_t mask = {};
  sched_getaffinity(0, sizeof(mask), &mask);
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) {
      place.push_back(core);
    }
  }
  return place;
}

// The same on every rank, as a sum's last bits depend on how many threads take it.
int CoresForEachRank(Communicator* ranks) {
  const std::vector<double> own = MachineAndCores();
  int sharers = 0;
  for (const std::vector<double>& other : GatherFromRanks(ranks, own)) {
    const auto shared =
        std::find_first_of(own.begin() + 1, own.end(), other.begin() + 1, other.end());
    sharers += other[0] == own[0] && shared != own.end() ? 1 : 0;
  }
  const int share = std::max(UsableCores() / std::max(sharers, 1), 1);
  const auto shares = GatherFromRanks(ranks, {static_cast<double>(share)});
  return static_cast<int>(std::min_element(shares.begin(), shares.end())->front());
}

// Most errors strike every rank alike. The others give rank 0 the time to report one, and to end
// the job, so that it is said once.
void ReportFailureOfRank(int rank, const std::exception& error) {
  constexpr std::chrono::seconds kTimeForRankZero(3);
  if (rank > 0) {
    std::signal(SIGTERM, SIG_DFL);
    std::this_thread::sleep_for(kTimeForRankZero);
    fmt::print(stderr, "Rank {}, on {}, has failed.\n", rank, MachineName());
  }
  ReportFailure(error);
}

}  // namespace

int LaunchedRanks() {
  const char* const choice = std::getenv("DOPPIO_MPI");
  if (choice != nullptr && std::string_view(choice) == "off") {
    return 0;
  }
  // A shell inside a job may inherit a count without being a rank. `srun --pty` runs only one.
  const char* count = std::getenv("OMPI_COMM_WORLD_SIZE");
  if (count == nullptr && IsSet("PMI_RANK")) {
    count = std::getenv("PMI_SIZE");
  }
  if (count == nullptr && IsSet("SLURM_PROCID") && !IsSet("SLURM_PTY_PORT")) {
    count = std::getenv("SLURM_STEP_NUM_TASKS");
  }
  return count != nullptr ? static_cast<int>(std::strtol(count, nullptr, 10)) : 0;
}

void UndoDefaultBinding() {
  if (LaunchedRanks() == 0 || !IsBoundByDefault()) {
    return;
  }
  cpu_set_t mask = {};
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    CPU_SET(core, &mask);
  }
  sched_setaffinity(0, sizeof(mask), &mask);  // The system leaves out those that are not ours.
}

void RunAsRank(const std::function<void(const std::shared_ptr<Communicator>&)>& run) {
  std::shared_ptr<Communicator> ranks;
  try {
    ranks = JoinMpiJob();
  } catch (const Error& error) {
    throw error.WithAdvice("To train in this process alone, set DOPPIO_MPI=off.");
  }
  if (ranks->rank() > 0) {
    FLAGS_minloglevel = std::max<int>(FLAGS_minloglevel, google::GLOG_WARNING);
  }
  try {
    const int cores = CoresForEachRank(ranks.get());
    if (std::getenv("OMP_NUM_THREADS") == nullptr) {
      SetThreadCount(cores);
    }
    run(ranks);
  } catch (const std::exception& error) {
    ReportFailureOfRank(ranks->rank(), error);
    ranks->Abort();
  }
}

}  // namespace caffe
