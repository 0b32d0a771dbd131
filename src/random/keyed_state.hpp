// The state and ticket of the engines that give each call a key of its own.

#pragma once

#include "random/engine.hpp"

namespace kindling::detail {

class KeyedTicket : public Ticket {
 public:
  KeyedTicket(const EngineState& state, Key key) : Ticket(state.row(), state.seed()), key_(key) {}

  Key key() const override { return key_; }
  void write_json(Json& json) const override;

 private:
  Key key_;
};

/// A key, and a count of calls.
class KeyedState : public EngineState {
 public:
  using EngineState::EngineState;

  std::unique_ptr<Ticket> take_draw(const Distribution& distribution,
                                    const Arrangement& tensor) override;
  std::unique_ptr<Ticket> take_permutation(std::int64_t size) override;
  std::unique_ptr<Ticket> read_ticket(const Json& json) const override;
  void move_to(std::uint64_t place) override { calls_ = place; }
  std::string text() const override;
  void read_text(std::istream& words) override;
  std::unique_ptr<EngineState> fork(FunctionRef<Key(Key)> descend) const override;

 protected:
  virtual std::unique_ptr<Ticket> ticket_for(Key call_key) const = 0;

 private:
  Key key_ = key_of_seed(seed());
  std::uint64_t calls_ = 0;
};

}  // namespace kindling::detail
