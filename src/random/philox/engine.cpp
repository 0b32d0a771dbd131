// The state and ticket of philox: a card, and an offset in its threads' sequences.

#include "random/philox/engine.hpp"

#include <nlohmann/json.hpp>

#include "backend/simd.hpp"
#include "base/fail.hpp"
#include "fill/runs.hpp"
#include "random/json_fields.hpp"
#include "random/philox/cards.hpp"
#include "random/philox/kernels.hpp"

namespace kindling::detail {
namespace {

/// PyTorch counts its offset in words.
constexpr std::uint64_t words_a_block = 4;

CardBounds bounds_of(const Distribution& distribution) {
  return distribution.kind == Distribution::Kind::uniform ? card_bounds(distribution)
                                                          : CardBounds{};
}

class PhiloxTicket final : public Ticket {
 public:
  PhiloxTicket(const EngineState& state, Card card, std::uint64_t offset)
      : Ticket(state.row(), state.seed()), card_(std::move(card)), offset_(offset) {}

  PhiloxCall call_for(const Distribution& distribution, const Arrangement& tensor) const {
    return {distribution,
            seed(),
            offset_ / words_a_block,
            product(tensor.sizes),
            card_.threads,
            distribution.truncated() ? key_of_call(key_of_seed(seed()), offset_) : Key{}};
  }

  void draw(const Distribution& distribution, const Destination& to) const override {
    const PhiloxCall call = call_for(distribution, to.whole);
    const CardBounds bounds = bounds_of(distribution);
    const Traversal traversal = traverse(to, row().numbering);
    if (to.on_gpu() || portable_kernel_selected())
      return draw_philox_portably(call, bounds, traversal);
    fill_from_runs(traversal, RunOrder::any_but_long,
                   [&](std::int64_t first, std::int64_t count, void* out, Stores) {
                     draw_philox_run(call, bounds, first, count, out);
                   });
  }

  void draw_rows(const Distribution& distribution, const RowDestination& to) const override {
    const PhiloxCall call = call_for(distribution, to.whole);
    const CardBounds bounds = bounds_of(distribution);
    if (to.on_gpu() || portable_kernel_selected()) return draw_philox_portably(call, bounds, to);
    fill_rows_on_host(
        to, row().numbering,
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

  std::unique_ptr<Ticket> take_draw(const Distribution& distribution,
                                    const Arrangement& tensor) override {
    auto ticket = std::make_unique<PhiloxTicket>(*this, card_, offset_);
    const std::uint64_t blocks = ticket->call_for(distribution, tensor).blocks();
    if (blocks > (UINT64_MAX - offset_) / words_a_block)
      fail("philox", "a generator's offset cannot go beyond 2^64");
    offset_ += words_a_block * blocks;
    return ticket;
  }

  std::unique_ptr<Ticket> read_ticket(const Json& json) const override {
    const auto offset = integer_in(json, "offset");
    if (offset % words_a_block != 0)
      fail("recipe", "expected an offset that is a multiple of 4, got ", offset);
    return std::make_unique<PhiloxTicket>(*this, parse_card(json.at("card").get<std::string>()),
                                          offset);
  }

  void move_to(std::uint64_t place) override { offset_ = place / 8 * words_a_block; }

  std::string text() const override { return concat(card_.name, ' ', offset_); }

  void read_text(std::istream& words) override {
    std::string card;
    if (words >> card >> offset_) card_ = parse_card(card);
    if (offset_ % words_a_block != 0) words.setstate(std::ios::failbit);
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
