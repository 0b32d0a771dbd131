// The table of cards. A released name never changes its numbers.

#include "random/philox/cards.hpp"

#include "base/fail.hpp"
#include "base/names.hpp"
#include "base/text.hpp"

namespace kindling::detail {
namespace {

struct KnownCard {
  std::string_view name;
  std::int64_t multiprocessors;
  std::int64_t threads_each;
};

constexpr KnownCard known_cards[] = {
    {"h100", 132, 2048},     {"h100-pcie", 114, 2048}, {"h200", 132, 2048},
    {"a100", 108, 2048},     {"v100", 80, 2048},       {"a10g", 80, 1536},
    {"l4", 58, 1536},        {"l40", 142, 1536},       {"l40s", 142, 1536},
    {"t4", 40, 1024},        {"rtx-a4000", 48, 1536},  {"rtx-3090", 82, 1536},
    {"rtx-4090", 128, 1536}, {"rtx-5090", 170, 1536}};

/// "RTX 4090", "rtx_4090" and "rtx4090" are one card.
std::string letters_and_digits(std::string_view text) {
  std::string plain = plain_name(text);
  std::erase_if(plain, [](char letter) { return letter == '_' || letter == ' '; });
  return plain;
}

}  // namespace

Card parse_card(std::string_view text) {
  const std::string plain = letters_and_digits(text);
  std::vector<std::string_view> names;
  for (const KnownCard& card : known_cards) {
    if (text.empty() || plain == letters_and_digits(card.name))
      return {std::string(card.name), card.multiprocessors * card.threads_each};
    names.push_back(card.name);
  }
  const std::vector<std::string> parts = split(text, "xX");
  if (parts.size() != 2 || !is_digits(parts[0]) || !is_digits(parts[1]))
    throw Error(unknown_name("card", text, names) + " (or SMs x threads an SM, such as 58x1536)");
  const std::int64_t multiprocessors = parse_number<std::int64_t>(parts[0]).value_or(0);
  const std::int64_t threads = parse_number<std::int64_t>(parts[1]).value_or(0);
  if (multiprocessors < 1 || multiprocessors > 4096 || threads < 256 || threads > 65536 ||
      threads % 256 != 0) {
    throw Error(concat("expected a card of 1 to 4096 SMs, then a multiple of 256 threads an SM up ",
                       "to 65536, got ", in_quotes(text)));
  }
  return {concat(multiprocessors, 'x', threads), multiprocessors * threads};
}

}  // namespace kindling::detail
