// The engine philox, which gives PyTorch's CUDA stream on any device. docs/pytorch.md specifies it.
// Its state is a card and an offset in the sequences of that card's threads.

#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "backend/simd.hpp"
#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "loops/runs.hpp"
#include "random/engine.hpp"
#include "random/philox/kernels.hpp"

namespace kindling::detail {
namespace {

struct Card {
  /// The name as saved states and recipes record it.
  std::string name;
  /// The number of threads that it holds at once. PyTorch's numbers depend on nothing else about a
  /// card.
  std::int64_t threads;
};

struct KnownCard {
  std::string_view name;
  std::int64_t multiprocessors;
  std::int64_t threads_each;
};

/// A released name never changes its numbers.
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

/// Reads a card's name, or "SMSxTHREADS". Empty text gives the default.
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

/// Gives the last float in that direction that still rounds to this 16-bit value.
double edge_of(DType dtype, double value, Direction direction) {
  const auto gap = [&](Direction toward) {
    const double beyond = std::nextafter(value, toward == Direction::up ? INFINITY : -INFINITY);
    return round_toward(dtype, beyond, toward) - value;
  };
  const Direction opposite = direction == Direction::up ? Direction::down : Direction::up;
  // The largest value has no neighbour on one side.
  const auto middle =
      static_cast<float>(value + (gap(direction) != 0 ? gap(direction) : -gap(opposite)) / 2);
  return round_to(dtype, middle) == value ? middle
                                          : std::nextafter(middle, static_cast<float>(value));
}

CardBounds card_bounds(const Distribution& distribution) {
  const DType dtype = distribution.dtype;
  if (element_size(dtype) > 2)
    return {distribution.shift, distribution.scale, distribution.high, distribution.high};
  const double low = round_to(dtype, distribution.shift);
  const double high = round_to(dtype, distribution.high);
  return {low, round_to(dtype, round_to(float32, high - low)),
          edge_of(dtype, high, Direction::down), edge_of(dtype, high, Direction::up)};
}

/// PyTorch counts its offset in words.
constexpr std::uint64_t words_per_block = 4;

CardBounds bounds_of(const Distribution& distribution) {
  return distribution.kind == Distribution::Kind::uniform ? card_bounds(distribution)
                                                          : CardBounds{};
}

class CardCall final : public RandomCall {
 public:
  CardCall(const EngineState& state, Card card, std::uint64_t offset)
      : RandomCall(state.row(), state.seed()), card_(std::move(card)), offset_(offset) {}

  PhiloxCall call_for(const Distribution& distribution, const TensorInfo& tensor) const {
    return {distribution,
            seed(),
            offset_ / words_per_block,
            product(tensor.sizes),
            card_.threads,
            distribution.truncated() ? key_of_call(key_of_seed(seed()), offset_) : Key{}};
  }

  void draw(const Distribution& distribution, const Destination& to) const override {
    const PhiloxCall call = call_for(distribution, to.whole);
    const CardBounds bounds = bounds_of(distribution);
    if (is_portable(to.exec_space)) return draw_philox_portably(call, bounds, to);
    fill_from_runs({distribution.name(), "philox_tuned"}, loops_over(to, row().numbering),
                   [&](std::int64_t first, std::int64_t count, void* out, Stores) {
                     draw_philox_run(call, bounds, first, count, out);
                   });
  }

  void draw_rows(const Distribution& distribution, const RowDestination& to) const override {
    const PhiloxCall call = call_for(distribution, to.whole);
    const CardBounds bounds = bounds_of(distribution);
    if (is_portable(to.exec_space)) return draw_philox_portably(call, bounds, to);
    fill_rows_on_host(
        {distribution.name(), "philox_tuned_rows"}, to, row().numbering,
        [&](const std::uint64_t* numbers, int count, void* out) {
          draw_philox_scattered(call, bounds, numbers, count, out);
        },
        [&](const Destination& box) { draw(distribution, box); });
  }

  void write_json(Json& json) const override {
    json["card"] = card_.name;
    json["offset"] = offset_;
  }

 private:
  Card card_;
  std::uint64_t offset_;
};

class PhiloxState final : public EngineState {
 public:
  using EngineState::EngineState;

  void configure(const EngineOptions& given) override { card_ = parse_card(given.card); }
  EngineOptions options() const override { return {.card = card_.name}; }

  std::unique_ptr<RandomCall> next_call(const Distribution& distribution,
                                        const TensorInfo& tensor) override {
    auto call = std::make_unique<CardCall>(*this, card_, offset_);
    const std::uint64_t blocks = call->call_for(distribution, tensor).blocks();
    if (blocks > (UINT64_MAX - offset_) / words_per_block)
      fail("philox", "a generator's offset cannot go beyond 2^64");
    offset_ += words_per_block * blocks;
    return call;
  }

  std::unique_ptr<RandomCall> read_call(const Json& json) const override {
    const auto offset = integer_in(json, "offset");
    if (offset % words_per_block != 0)
      fail("recipe", "expected an offset that is a multiple of 4, got ", offset);
    return std::make_unique<CardCall>(*this, parse_card(json.at("card").get<std::string>()),
                                      offset);
  }

  void move_to(std::uint64_t place) override { offset_ = place / 8 * words_per_block; }

  std::string text() const override { return concat(card_.name, ' ', offset_); }

  void read_text(std::istream& words) override {
    std::string card;
    if (words >> card >> offset_) card_ = parse_card(card);
    if (offset_ % words_per_block != 0) words.setstate(std::ios::failbit);
  }

 private:
  Card card_ = parse_card("");
  std::uint64_t offset_ = 0;
};

}  // namespace

std::unique_ptr<EngineState> start_philox(const EngineRow& row, std::uint64_t seed) {
  return std::make_unique<PhiloxState>(row, seed);
}

}  // namespace kindling::detail
