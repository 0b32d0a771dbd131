// Checks the arguments that are meant for Kokkos.

#include "app/kokkos_arguments.hpp"

#include "base/fail.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "deck/typed_values.hpp"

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

}  // namespace kindling::app
