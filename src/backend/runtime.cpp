// Starts and ends Kokkos.

#include "backend/runtime.hpp"

#include <cstdlib>
#include <vector>

#include "backend/spaces.hpp"
#include "base/fail.hpp"

#define KINDLING_QUOTED(tokens) #tokens
#define KINDLING_TEXT_OF(macro) KINDLING_QUOTED(macro)

namespace kindling {
namespace {

bool without_kokkos = false;

bool must_start_kokkos() {
  if (Kokkos::is_finalized())
    detail::fail("ScopeGuard", "Kokkos cannot start again once finalized");
  return !Kokkos::is_initialized();
}

/// Without its warnings, such as that on OMP_PROC_BIND, unless the environment or a flag asks.
void start_kokkos(int& argc, char** argv) {
  std::string name = "kindling";
  std::string quiet = "--kokkos-disable-warnings";
  std::vector<char*> arguments{argc > 0 ? argv[0] : name.data()};
  if (std::getenv("KOKKOS_DISABLE_WARNINGS") == nullptr) arguments.push_back(quiet.data());
  for (int i = 1; i < argc; ++i) arguments.push_back(argv[i]);
  auto count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  Kokkos::initialize(count, arguments.data());
  if (count >= argc) return;
  argc = count;
  std::copy_n(arguments.begin(), count, argv);
  argv[count] = nullptr;
}

}  // namespace

ScopeGuard::ScopeGuard() : started_(must_start_kokkos()) {
  int none = 0;
  if (started_) start_kokkos(none, nullptr);
}

ScopeGuard::ScopeGuard(int& argc, char** argv) : started_(must_start_kokkos()) {
  if (started_) start_kokkos(argc, argv);
}

ScopeGuard::~ScopeGuard() {
  if (started_ && detail::kokkos_is_running()) Kokkos::finalize();
}

std::string_view version() { return KINDLING_TEXT_OF(KINDLING_VERSION); }

void synchronize() {
  detail::require_kokkos("synchronize");
  if (detail::built_gpu()) detail::fence({detail::Executor::Kind::gpu});
}

namespace detail {

bool kokkos_is_running() { return Kokkos::is_initialized() && !Kokkos::is_finalized(); }

void go_without_kokkos() { without_kokkos = true; }
bool goes_without_kokkos() { return without_kokkos; }

void require_kokkos(std::string_view function) {
  if (kokkos_is_running() || without_kokkos) return;
  fail(function, "Kokkos ", Kokkos::is_finalized() ? "has been finalized" : "has not started",
       "; call Kindling while a kindling::ScopeGuard is alive");
}

std::string kokkos_version() {
  return concat(KOKKOS_VERSION_MAJOR, '.', KOKKOS_VERSION_MINOR, '.', KOKKOS_VERSION_PATCH);
}

std::string kokkos_backends() {
  return built_gpu() ? concat(HostExec::name(), ", ", GpuExec::name()) : HostExec::name();
}

}  // namespace detail

}  // namespace kindling
