// `kindling inspect`: shows what is in a file.

#include <iostream>

#include "analysis/inspect.hpp"
#include "app/commands.hpp"
#include "base/names.hpp"
#include "base/paths.hpp"
#include "hdf5/side_file.hpp"

namespace kindling::app {
namespace {

detail::InspectRequest inspect_request(const detail::Command& command) {
  const auto& operands = command.operands;
  if (operands.empty() || operands.size() > 2)
    detail::fail("inspect", "expected a file, and perhaps a tensor in it");
  detail::InspectRequest request{.path = operands[0],
                                 .within = operands.size() == 2 ? operands[1] : "",
                                 .slice = command.flags.text("slice"),
                                 .slice_term = "--slice",
                                 .lists_slice = command.has("json"),
                                 .with_heat_maps = command.has("plot")};
  const auto colon = request.path.find(":/");
  if (colon != std::string::npos && request.within.empty() && !detail::path_exists(request.path)) {
    request.within = request.path.substr(colon + 1);
    request.path.resize(colon);
  }
  return request;
}

}  // namespace

ExitStatus run_inspect(const detail::Command& command, Process& process) {
  const detail::Team& team = process.team();
  const auto plot = command.flags.text("plot");
  detail::InspectRequest request;
  team.agree([&] {
    request = inspect_request(command);
    if (plot && team.is_first()) detail::require_safe_to_write("--plot", *plot, {request.path});
    if (plot && !detail::plain_name(*plot).ends_with(".svg"))
      detail::fail("--plot", "draws SVG, so name the file .svg, not ", detail::in_quotes(*plot));
  });
  const detail::InspectedFile file = detail::inspect_file(request, team);
  team.on_first([&] {
    if (file.unfinished)
      tell("the file is unfinished, and what has not been written reads as zeros");
    std::cout << (command.has("json") ? detail::inspection_json(file)
                                      : detail::inspection_text(file, file.datasets.size() == 1));
    if (plot) detail::write_text_file(*plot, detail::inspection_svg(file));
  });
  return ExitStatus::done;
}

}  // namespace kindling::app
