// Has ICU judge the spelling of a name.

#include "deck/spelling.hpp"

#include "base/fail.hpp"
#include "base/names.hpp"
#include "base/unicode.hpp"

namespace kindling::detail {

std::optional<std::string> check_spelling(const std::string& name) {
  if (is_composed(name)) return std::nullopt;
  std::string fault = in_quotes(name) +
                      " is not in Unicode's normal form (NFC), and gives other values than "
                      "the name that looks the same and is";
  constexpr std::string_view always_refused = R"([\u0300-\u036f\u1161-\u1175\u3099\u309a])";
  if (has_letter_of(name, always_refused))
    throw Error(fault + "; type it again, or save the deck as NFC");
  return fault;
}

}  // namespace kindling::detail
