// Draws a progress bar, or logs a line.

#include "app/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>

#include "core/display.hpp"

namespace kindling::app {
namespace {

constexpr const char* clear_line = "\r\x1b[K";

bool errors_reach_terminal() {
  const char* terminal = std::getenv("TERM");
  if (terminal != nullptr && std::string_view(terminal) == "dumb") return false;
  if (isatty(STDERR_FILENO) != 0) return true;
  // mpirun gives its ranks a pipe, so look at where its own standard error goes.
  std::error_code ignored;
  const auto link = [&](const std::string& path) {
    return std::filesystem::read_symlink(path, ignored).string();
  };
  const std::string parent = fmt::format("/proc/{}", getppid());
  const std::string launcher = std::filesystem::path(link(parent + "/exe")).filename();
  const bool is_launcher =
      launcher == "orterun" || launcher == "prte" || launcher == "prterun" || launcher == "mpirun";
  return is_launcher && (link(parent + "/fd/2").starts_with("/dev/pts/") ||
                         link(parent + "/fd/2").starts_with("/dev/tty"));
}

}  // namespace

Progress::Progress(bool wanted)
    : wanted_(wanted),
      on_terminal_(wanted && errors_reach_terminal()),
      next_time_(on_terminal_ ? 0.15 : 2) {}

Progress::~Progress() {
  if (bar_is_drawn_) std::cerr << clear_line << std::flush;
}

void Progress::operator()(std::int64_t done, std::int64_t total) {
  if (!done_at_start_ || total != total_ || done < done_) {
    total_ = total;
    done_at_start_ = done;
    next_time_ = std::max(next_time_ - elapsed_.lap(), on_terminal_ ? 0.1 : 2);
  }
  done_ = done;
  const double seconds = elapsed_.seconds();
  if (!wanted_ || seconds < next_time_ || done == done_at_start_ || done == total) return;
  // A log gets a line early, to show that the job is alive, and then one a minute.
  next_time_ = seconds + (on_terminal_ ? 0.1 : std::min(2 * seconds, 60.0));
  const double fraction = static_cast<double>(done) / static_cast<double>(total);
  const double rate = static_cast<double>(done - *done_at_start_) / seconds;
  const std::string status =
      fmt::format("{}% of {}, {}/s, {} left", static_cast<int>(100 * fraction),
                  detail::bytes_text(static_cast<double>(total)), detail::bytes_text(rate),
                  detail::duration_text(static_cast<double>(total - done) / rate));
  if (!on_terminal_) {
    std::cerr << "kindling: " + status + '\n';
    return;
  }
  constexpr int width = 28;
  const int filled = static_cast<int>(fraction * width);
  std::cerr << fmt::format("{}[{:.<{}}] {}", clear_line, std::string(filled, '#'), width, status)
            << std::flush;
  bar_is_drawn_ = true;
}

}  // namespace kindling::app
