// What the sources that hold a ticket of an engine have in common.

#pragma once

#include "random/engine.hpp"
#include "recipe/source.hpp"

namespace kindling::detail {

class RandomSource : public Source {
 public:
  void write_json(Json& json, const Arrangement& tensor) const override;
  void read_json(const Json& json, Arrangement& tensor) override;

  bool repeats() const override { return ticket_->row().repeats; }
  std::optional<std::uint64_t> seed() const override { return ticket_->seed(); }
  bool follows_memory_order() const override {
    return ticket_->row().numbering == Numbering::memory_order;
  }
  bool needs_host() const override { return ticket_->row().needs_host; }
  void require_usable(std::string_view function, Device device) const override {
    ticket_->require_usable(function, device);
  }
  void release() const override { ticket_->release(); }

 protected:
  std::unique_ptr<Ticket> ticket_;
};

/// One that takes only its call's key, and makes the values itself.
class KeyedSource : public RandomSource {
 public:
  void require_engine(std::string_view function, const EngineRow& engine,
                      const Arrangement& /*tensor*/) const override {
    require_ability(function, engine, &EngineRow::is_keyed, "these values");
  }
  void bind(const Generator& generator, const Arrangement& tensor) override;
  Key key() const { return ticket_->key(); }
};

}  // namespace kindling::detail
