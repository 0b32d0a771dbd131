// The state and ticket of mt19937: a position in one long sequence.

#include "random/mt19937/engine.hpp"

#include <nlohmann/json.hpp>

#include "base/fail.hpp"
#include "fill/runs.hpp"
#include "random/json_fields.hpp"
#include "random/mt19937/torch_call.hpp"
#include "random/mt19937/torch_order.hpp"
#include "random/permutation.hpp"

namespace kindling::detail {
namespace {

void require_room(const MtPosition& position, std::uint64_t words) {
  if (position.word > INT64_MAX || words > INT64_MAX - position.word)
    fail("mt19937", "a generator cannot go beyond 2^63 words");
}

class MtTicket final : public Ticket {
 public:
  MtTicket(const EngineState& state, const MtPosition& start)
      : Ticket(state.row(), state.seed()), start_(start) {}

  void draw(const Distribution& distribution, const Destination& to) const override {
    const TorchCall call{distribution, to.whole.reals(), to.whole.contiguous};
    require_room(start_, call.word_use().words);  // it may have come from JSON
    const std::int64_t parts = is_complex(to.whole.dtype) ? 2 : 1;
    fill_on_host(to, [&](const Destination& on_host) {
      fill_from_runs(traverse(on_host, row().numbering), RunOrder::ascending,
                     [&](std::int64_t first, std::int64_t count, void* out, Stores) {
                       call.run(seed(), start_, first * parts, count * parts, out);
                     });
    });
  }

  void permute(const Destination& to) const override {
    const auto order = order_.lend(seed(), start_.word, to.whole.sizes[0], to.memory.sizes[0]);
    fill_on_host(to, [&](const Destination& on_host) { fill_from_order(order->data(), on_host); });
  }

  void write_json(Json& json) const override {
    json["word"] = start_.word;
    if (start_.spare) json["spare"] = *start_.spare;
  }

  std::int64_t bytes_kept_to_permute(std::int64_t size) const override {
    return 8 * std::min(size, INT64_MAX / 8);
  }
  void release() const override { order_.release(); }

 private:
  MtPosition start_;
  mutable TorchOrder order_;
};

class MtState final : public EngineState {
 public:
  using EngineState::EngineState;

  std::unique_ptr<Ticket> take_draw(const Distribution& distribution,
                                    const Arrangement& tensor) override {
    return take(TorchCall{distribution, tensor.reals(), tensor.contiguous}.word_use());
  }

  std::unique_ptr<Ticket> take_permutation(std::int64_t size) override {
    require_order_fits(size);
    return take({.words = words_to_shuffle(size)});
  }

  std::unique_ptr<Ticket> read_ticket(const Json& json) const override {
    MtPosition start{integer_in(json, "word", INT64_MAX)};
    if (json.contains("spare")) start.spare = integer_in(json, "spare", start.word);
    return std::make_unique<MtTicket>(*this, start);
  }

  void move_to(std::uint64_t place) override { position_ = {place / 4}; }

  // The released text starts with three numbers that only the keyed engines use.

  std::string text() const override {
    const Key key = key_of_seed(seed());
    return concat(key.first, ' ', key.second, " 0 ", position_.word, ' ',
                  position_.spare.has_value(), ' ', position_.spare.value_or(0));
  }

  void read_text(std::istream& words) override {
    std::uint64_t unused = 0;
    std::uint64_t spare = 0;
    bool has_spare = false;
    words >> unused >> unused >> unused >> position_.word >> has_spare >> spare;
    if (has_spare) position_.spare = spare;
  }

 private:
  std::unique_ptr<Ticket> take(WordUse use) {
    const bool takes_spare = use.paired_normals > 0 && position_.spare;
    const std::uint64_t normals = use.paired_normals - (takes_spare ? 1 : 0);
    const std::uint64_t words = use.words + 4 * ((normals + 1) / 2);
    require_room(position_, words);
    auto ticket =
        std::make_unique<MtTicket>(*this, takes_spare ? position_ : MtPosition{position_.word});
    position_.word += words;
    if (takes_spare) position_.spare.reset();
    if (normals % 2 == 1) position_.spare = position_.word - 4;
    return ticket;
  }

  MtPosition position_;
};

}  // namespace

std::unique_ptr<EngineState> start_mt19937(const EngineRow& row, std::uint64_t seed) {
  return std::make_unique<MtState>(row, seed);
}

}  // namespace kindling::detail
