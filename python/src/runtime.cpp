// Kokkos inside an interpreter: started by the first call that needs it, and never in a fork.

#include "backend/runtime.hpp"

#include <pthread.h>

#include "arguments.hpp"
#include "backend/gpu.hpp"
#include "backend/threads.hpp"
#include "module.hpp"

namespace kindling::python {

void start_kokkos_once() {
  static bool tried = false;
  if (tried || detail::goes_without_kokkos()) return;
  if (detail::built_gpu() && detail::visible_gpus() == 0) return detail::go_without_kokkos();
  // Never finalised: an array that shares a tensor's memory may outlive any handler at exit.
  [[maybe_unused]] static const auto* const guard = new ScopeGuard();
  tried = true;
}

void bind_runtime(nb::module_& module) {
  // A child has none of OpenMP's threads, ours or PyTorch's, and would wait for them for ever.
  pthread_atfork(nullptr, nullptr, detail::go_without_kokkos);
  module.attr("__version__") = version();
  module.def(
      "get_num_threads", [] { return without_gil(detail::host_concurrency); },
      "The threads that a large call uses: OpenMP's number at the first call, and 1 in a forked "
      "child.");
  module.def(
      "available_devices",
      [] {
        std::vector<std::string> names;
        for (const Device device : available_devices()) names.push_back(device.str());
        return names;
      },
      "The devices of this build that hold data.");
  module.def(
      "get_default_device", [] { return get_default_device().str(); },
      "Where a factory puts a tensor unless it is told.");
  module.def(
      "set_default_device", [](nb::handle device) { set_default_device(device_from(device)); },
      "device"_a, "Sets it, for all threads. kindling.torch follows PyTorch's instead.");
}

}  // namespace kindling::python
