// What asks a job to stop: signals and the clock.

#pragma once

namespace kindling::app {

/// From now on SIGUSR1 asks for an orderly stop.
void prepare_signals();
/// From now on SIGTERM and SIGINT do too.
void stop_in_order_on_termination();
bool stop_was_signalled();
double seconds_since_start();

}  // namespace kindling::app
