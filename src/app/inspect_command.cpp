// `kindling inspect`: shows what is in a file.

#include <iostream>

#include "analysis/inspect.hpp"
#include "app/commands.hpp"
#include "app/progress.hpp"
#include "base/names.hpp"
#include "base/paths.hpp"
#include "hdf5/side_file.hpp"

namespace kindling::app {
namespace {

detail::InspectRequest inspect_request(const detail::Command& command) {
  const auto& operands = command.operands;
  if (operands.empty() || operands.size() > 2)
    detail::fail("inspect", "expected a file, and perhaps a tensor in it");
  detail::InspectRequest request{
      .path = operands[0],
      .within = operands.size() == 2 ? operands[1] : "",
      .slice = command.flags.text("slice"),
      .slice_term = "--slice",
      .lists_slice = command.has("json"),
      .with_heat_maps = command.has("plot"),
      .with_statistics = !command.has("no_statistics"),
      .scale = command.has("log") ? detail::Scale::logarithmic : detail::Scale::linear};
  const auto colon = request.path.find(":/");
  if (colon != std::string::npos && request.within.empty() && !detail::path_exists(request.path)) {
    request.within = request.path.substr(colon + 1);
    request.path.resize(colon);
  }
  return request;
}

detail::InspectedFile inspect_with_progress(detail::InspectRequest request,
                                            const detail::Team& team) {
  Progress progress(team.is_first());
  request.progress = std::ref(progress);
  return detail::inspect_file(request, team);
}

}  // namespace

ExitStatus run_inspect(const detail::Command& command, Process& process) {
  const detail::Team& team = process.team();
  const auto plot = command.flags.text("plot");
  detail::InspectRequest request;
  team.agree([&] {
    request = inspect_request(command);
    const auto is_own = [](const std::string& path) { return detail::is_own_plot(path); };
    if (plot && team.is_first())
      detail::require_safe_to_write("--plot", *plot, {request.path},
                                    {is_own, command.has("force"), "--force"});
    if (plot && !detail::plain_name(*plot).ends_with(".svg"))
      detail::fail("--plot", "draws SVG, so name the file .svg, not ", detail::in_quotes(*plot));
  });
  team.require_same("command line", "what to do",
                    detail::concat(request.with_statistics, command.has("log")));
  const detail::InspectedFile file = inspect_with_progress(request, team);
  team.on_first([&] {
    std::ranges::for_each(file.warnings, tell);
    std::cout << (command.has("json") ? detail::inspection_json(file)
                                      : detail::inspection_text(file));
    if (plot) detail::write_text_file(*plot, detail::inspection_svg(file, request.scale));
    if (file.damaged) tell("some datasets could not be read");
  });
  return team.reduced<std::int64_t>(file.damaged, MPI_MAX) != 0 ? ExitStatus::failed
                                                                : ExitStatus::done;
}

}  // namespace kindling::app
