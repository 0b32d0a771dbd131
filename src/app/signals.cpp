// Turns signals into a flag that a job reads between slabs.

#include "app/signals.hpp"

#include <csignal>

#include "base/stopwatch.hpp"

namespace kindling::app {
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

}  // namespace kindling::app
