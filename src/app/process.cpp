// Checks Kokkos' arguments, catches signals, and starts Kokkos with this rank's threads and GPU.

#include "app/process.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <tuple>
#include <vector>

#include "app/mpi_session.hpp"
#include "backend/runtime.hpp"
#include "backend/threads.hpp"
#include "core/error.hpp"
#include "core/system.hpp"
#include "core/text.hpp"
#include "deck/value.hpp"
#include "distributed/communicator.hpp"
#include "hdf5/mpi_io.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace kindling::app {

using detail::concat;
using detail::fail;
using detail::in_quotes;

int parse_count(const std::string& where, const std::string& text, int least) {
  if (!detail::is_digits(text) || text.size() > 4 || std::stoi(text) < least)
    fail(where, "expected an integer from ", least, " to 9999, got ", in_quotes(text));
  return std::stoi(text);
}

std::optional<std::string> value_of(const std::vector<std::string>& arguments,
                                    const std::string& flag) {
  std::optional<std::string> value;
  for (const std::string& argument : arguments) {
    if (argument.starts_with(flag + '=')) value = argument.substr(flag.size() + 1);
  }
  return value;
}

std::vector<std::string> take_kokkos_arguments(std::vector<std::string>& arguments) {
  constexpr std::string_view known[] = {"--kokkos-num-threads",         "--kokkos-device-id",
                                        "--kokkos-map-device-id-by",    "--kokkos-tools-libs",
                                        "--kokkos-tools-args",          "--kokkos-disable-warnings",
                                        "--kokkos-print-configuration", "--kokkos-tune-internals",
                                        "--kokkos-tools-help",          "--kokkos-help"};
  constexpr std::size_t with_values = 5;
  std::vector<std::string> taken;
  std::vector<std::string> others;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].starts_with("--kokkos-") && !arguments[i].starts_with("--kokkos_")) {
      others.push_back(arguments[i]);
      continue;
    }
    const auto equals = arguments[i].find('=');
    const std::size_t which = detail::find_name("flag", arguments[i].substr(0, equals), known);
    const std::string flag(known[which]);
    std::string value = equals == std::string::npos ? "" : arguments[i].substr(equals + 1);
    if (which < with_values && equals == std::string::npos && i + 1 < arguments.size())
      value = arguments[++i];
    if (which <= 1) parse_count(flag, value, which == 0 ? 1 : 0);
    if (which == 2 && value != "random" && value != "mpi_rank")
      fail(flag, "expected random or mpi_rank, got ", in_quotes(value));
    if (which >= with_values && !value.empty())
      value = detail::located(flag, [&] { return detail::parse_bool(value); }) ? "true" : "false";
    taken.push_back(value.empty() && which >= with_values ? flag : concat(flag, '=', value));
  }
  arguments = others;
  return taken;
}

namespace {

volatile std::sig_atomic_t signalled = 0;
const detail::Stopwatch since_start;

void ask_to_stop_on(int signal) {
  struct sigaction action{};
  action.sa_handler = [](int) { signalled = 1; };
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void prepare_signals() {
  ask_to_stop_on(SIGUSR1);
  std::signal(SIGXFSZ, SIG_IGN);  // a size limit should be an error with a cause, not a death
}

void stop_in_order_on_termination() {
  ask_to_stop_on(SIGTERM);
  ask_to_stop_on(SIGINT);
}

bool stop_was_signalled() { return signalled != 0; }
double seconds_since_start() { return since_start.seconds(); }

CollectiveTimeout::CollectiveTimeout(bool is_wanted, const detail::Communicator& communicator) {
  if (!is_wanted || communicator.size() == 1) return;
  communicator.throw_on_all_if_any_fails([&] {
    constexpr const char* name = "KINDLING_COLLECTIVE_TIMEOUT";
    const std::string given = environment(name);
    const double seconds =
        given.empty() ? 1800 : detail::located(name, [&] { return detail::parse_duration(given); });
    // The first rank is the one that tells the cause.
    seconds_ =
        static_cast<unsigned>(std::clamp(seconds, 1.0, 1e9)) + (communicator.is_root() ? 0 : 10);
  });
  detail::allow_romio_aggregators();
  static const bool is_hydra = Launch::is_hydra();
  struct sigaction action{};
  action.sa_flags = SA_RESETHAND | SA_NODEFER;
  action.sa_handler = [](int) {
    constexpr std::string_view message =
        "kindling: a collective write has not returned within KINDLING_COLLECTIVE_TIMEOUT; the "
        "disk or a quota may be full. --resume continues the job\n";
    std::ignore = write(STDERR_FILENO, message.data(), message.size());
    if (!is_hydra) _exit(1);
    // Hydra would report the ranks that it then kills. If MPI_Abort hangs in this handler, a second
    // alarm ends the process.
    alarm(10);
    MpiSession::abort(1);
  };
  sigaction(SIGALRM, &action, nullptr);
}

void CollectiveTimeout::note_progress(std::int64_t done, std::int64_t total) const {
  if (seconds_ > 0) alarm(done < total ? seconds_ : 0);
}

namespace {

/// Has a 1 for each processor that this rank may use.
std::vector<std::int64_t> usable_processors() {
  std::vector<std::int64_t> usable(CPU_SETSIZE);
  cpu_set_t mask;
  CPU_ZERO(&mask);
  sched_getaffinity(0, sizeof mask, &mask);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) usable[cpu] = CPU_ISSET(cpu, &mask) ? 1 : 0;
#ifdef _OPENMP
  // With OMP_PROC_BIND, the runtime has already confined this thread to the first of its places.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> processors(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, processors.data());
    for (const int cpu : processors) usable[cpu % CPU_SETSIZE] = 1;
  }
#endif
  return usable;
}

/// Gives this rank's number of threads, dividing each processor among the ranks that may run on it.
/// It is collective over the node.
int fair_threads(const detail::Communicator& node) {
  const std::vector<std::int64_t> own = usable_processors();
  std::vector<std::int64_t> users = own;
  node.reduce(users, MPI_SUM);
  double share = 0;
  for (std::size_t cpu = 0; cpu < own.size(); ++cpu)
    share += own[cpu] != 0 ? 1.0 / static_cast<double>(users[cpu]) : 0;
  // A container may show more processors than it is given time for.
  if (const auto quota = detail::processor_quota()) share = std::min(share, *quota / node.size());
  return std::max(static_cast<int>(share + 1e-6), 1);
}

}  // namespace

Process::Process(const Launch& launch, MpiSession& mpi, std::vector<std::string> command_line,
                 std::vector<std::string> kokkos_arguments)
    : launch_(launch),
      mpi_(mpi),
      communicator_(mpi.communicator()),
      command_line_(std::move(command_line)),
      arguments_(std::move(kokkos_arguments)) {
  communicator_.with_node([&](const detail::Communicator& node) {
    node_rank_ = node.rank();
    threads_ = fair_threads(node);
  });
  communicator_.throw_on_all_if_any_fails([&] {
    for (const char* name : {"OMP_NUM_THREADS", "KOKKOS_NUM_THREADS"}) {
      if (!environment(name).empty())
        threads_ = parse_count(name, detail::split(environment(name), ",")[0], 1);
    }
    if (const auto given = value_of(arguments_, "--kokkos-num-threads"))
      threads_ = std::stoi(*given);
  });
}

detail::RunInfo Process::run_info() const {
  return detail::gather_run_info(communicator_, command_line_, threads_, seconds_since_start());
}

bool Process::can_start_kokkos() const {
  return !detail::built_gpu() || detail::visible_gpus() > 0;
}

void Process::start_threads() {
  detail::go_without_kokkos(threads_);
  threads_ = detail::host_concurrency();
}

void Process::start_kokkos(Need need) {
  communicator_.throw_on_all_if_any_fails([&] {
    if (!can_start_kokkos() && need == Need::host_only) return start_threads();
    if (!can_start_kokkos())
      throw SystemError(
          "this build needs a GPU, and none is visible; --dry-run, inspect and verify work without "
          "one");
    // Later arguments win, so the user's come last.
    std::vector<std::string> all = {"kindling", concat("--kokkos-num-threads=", threads_)};
    if (detail::built_gpu()) {
      const auto chosen = value_of(arguments_, "--kokkos-device-id");
      if (chosen && std::stoi(*chosen) >= detail::visible_gpus())
        fail("--kokkos-device-id", "only ", detail::visible_gpus(), " GPUs are visible");
      if (!value_of(arguments_, "--kokkos-map-device-id-by") && !detail::environment_chooses_gpu())
        all.push_back(concat("--kokkos-device-id=", node_rank_ % detail::visible_gpus()));
    }
    all.insert(all.end(), arguments_.begin(), arguments_.end());
    std::vector<char*> pointers;
    pointers.reserve(all.size() + 1);
    for (std::string& argument : all) pointers.push_back(argument.data());
    int count = static_cast<int>(pointers.size());
    pointers.push_back(nullptr);
    guard_.emplace(count, pointers.data());
    threads_ = detail::host_concurrency();
  });
}

}  // namespace kindling::app
