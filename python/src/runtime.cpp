// Runs the library inside an interpreter: it starts Kokkos, and makes calls safe against a fork or
// the exit.

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "arguments.hpp"
#include "backend/runtime.hpp"
#include "backend/threads.hpp"
#include "core/system.hpp"
#include "core/text.hpp"
#include "module.hpp"
#include "random/engine.hpp"

namespace kindling::python {
namespace {

/// The threads that are in the library without the GIL, for each kind of work.
std::array<std::atomic<int>, 2> working;
std::atomic<bool> exiting = false;
// The GIL guards these two.
int threads_about_to_fork = 0;
std::uint64_t place_of_child = 0;

ScopeGuard* kokkos = nullptr;

std::atomic<int>& threads_at(ReleasedGil::Work work) { return working[static_cast<int>(work)]; }

/// Waits for the threads that are in the library. No new one can enter, since that needs the GIL.
void wait_for(ReleasedGil::Work work) {
  while (threads_at(work) > 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

// These are Python's hooks, which run outside those of pthread_atfork. In LLVM's OpenMP, one of
// those takes a lock that the threads in the library may still need.
void before_fork() {
  ++threads_about_to_fork;
  wait_for(ReleasedGil::Work::in_memory);
  place_of_child = detail::LockedState(default_generator()).place_for_child();
}

void in_parent() { --threads_about_to_fork; }

void in_child() {
  threads_about_to_fork = 0;
  detail::LockedState(default_generator())->move_to(place_of_child);
}

/// A forked child has none of the other threads, and would wait for OpenMP's for ever.
void forget_threads() {
  for (std::atomic<int>& threads : working) threads = 0;
  detail::go_without_kokkos();
}

/// The destructors of Kokkos and HDF5 run next.
void at_exit() {
  exiting = true;
  wait_for(ReleasedGil::Work::in_memory);
  wait_for(ReleasedGil::Work::on_files);
  if (!detail::goes_without_kokkos()) delete std::exchange(kokkos, nullptr);
}

/// The GPU that this process works on, where Kokkos would not find it by itself.
std::optional<int> chosen_gpu() {
  if (!detail::built_gpu() || detail::environment_chooses_gpu()) return std::nullopt;
  if (detail::current_gpu() != 0) return detail::current_gpu();
  // A rank of torchrun may call us before it has set its device.
  const auto rank = detail::parse_number<int>(detail::environment("LOCAL_RANK"));
  return rank && *rank >= 0 ? std::optional(*rank % detail::visible_gpus()) : std::nullopt;
}

}  // namespace

ReleasedGil::ReleasedGil(Work work) : work_(work) {
  // Another hook may let this thread run before the fork. While it has the GIL, there is none.
  if (work == Work::in_memory && threads_about_to_fork > 0) return;
  ++threads_at(work);
  state_ = PyEval_SaveThread();
}

ReleasedGil::~ReleasedGil() {
  if (state_ == nullptr) return;
  --threads_at(work_);
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // At its exit, Python before 3.14 ends a daemon thread by unwinding its stack, which would
    // abort here. Later versions leave it waiting, as this does.
    while (true) pause();
  }
}

bool is_exiting() { return exiting; }

void start_kokkos_once() {
  if (kokkos != nullptr || exiting || detail::goes_without_kokkos()) return;
  if (detail::built_gpu() && detail::visible_gpus() == 0) return detail::go_without_kokkos();
  const detail::KeepCurrentGpu kept;
  const auto gpu = chosen_gpu();
  std::string name = "kindling";
  std::string flag = detail::concat("--kokkos-device-id=", gpu.value_or(0));
  std::array<char*, 3> arguments{name.data(), gpu ? flag.data() : nullptr, nullptr};
  int count = gpu ? 2 : 1;
  kokkos = new ScopeGuard(count, arguments.data());
}

void bind_runtime(nb::module_& module) {
  pthread_atfork(nullptr, nullptr, forget_threads);
  nb::module_::import_("os").attr("register_at_fork")(
      "before"_a = nb::cpp_function(before_fork), "after_in_parent"_a = nb::cpp_function(in_parent),
      "after_in_child"_a = nb::cpp_function(in_child));
  Py_AtExit(at_exit);
  module.attr("__version__") = version();
  module.def(
      "get_num_threads", [] { return without_gil(detail::host_concurrency); },
      "The threads that a large call uses: OpenMP's number at the first call, and 1 in a forked "
      "child.");
  module.def(
      "available_devices",
      [] {
        start_kokkos_once();
        std::vector<std::string> names;
        for (const Device device : available_devices()) {
          if (device.is_cpu() || !detail::goes_without_kokkos()) names.push_back(device.str());
        }
        return names;
      },
      "The devices that this process can keep data on.");
  module.def(
      "synchronize", [] { without_gil(synchronize); },
      "Waits for the work that Kindling has queued on the GPU.");
  module.def(
      "empty_cache", [] { without_gil(empty_cache); },
      "Frees the memory that Kindling keeps from dead tensors for new ones.");
  module.def(
      "get_default_device", [] { return get_default_device().str(); },
      "Where a factory puts a tensor unless it is told.");
  module.def(
      "set_default_device", [](nb::handle device) { set_default_device(device_from(device)); },
      "device"_a, "Sets it, for all threads. kindling.torch follows PyTorch's instead.");
}

}  // namespace kindling::python
