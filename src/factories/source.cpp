// Takes a random source's call from a generator, or from a recipe's JSON.

#include "factories/source.hpp"

#include "core/json.hpp"

namespace kindling::detail {

void Source::fill_rows(const RowDestination& to) const {
  fill_rows_through_host(to, [&](const Destination& box) { fill(box); });
}

void RandomSource::bind(std::string_view function, const Generator& generator,
                        const Arrangement& tensor) {
  const LockedState state(generator);
  if (ability_ != nullptr) require_ability(function, state->row(), ability_, what_);
  keep(next_call(*state, tensor));
}

std::unique_ptr<Ticket> RandomSource::next_call(EngineState& state,
                                                const Arrangement& tensor) const {
  return state.take_draw({}, tensor);
}

void RandomSource::keep(std::unique_ptr<Ticket> taken) {
  call_ = std::move(taken);
  traits_.call = call_.get();
  traits_.repeats = call_->row().repeats;
  traits_.follows_memory_order = call_->row().numbering == Numbering::memory_order;
  traits_.needs_host = call_->row().needs_host;
}

void RandomSource::write_json(Json& json, const Arrangement& tensor) const {
  const EngineRow& row = call_->row();
  json["engine"] = row.name;
  json["seed"] = call_->seed();
  call_->write_json(json);
  if (row.numbering == Numbering::memory_order && !tensor.contiguous)
    json["strides"] = tensor.strides.vec();
}

void RandomSource::read_json(const Json& json, Arrangement& tensor) {
  const EngineRow& row = row_of(parse_engine(json.at("engine").get<std::string>()));
  if (ability_ != nullptr) require_ability("recipe", row, ability_, what_);
  keep(row.start(row, integer_in(json, "seed"))->read_ticket(json));
  if (row.numbering != Numbering::memory_order || !json.contains("strides")) return;
  const Shape strides = shape_in(json, "strides");
  if (strides.size() != tensor.sizes.size() || !is_dense(tensor.sizes, strides)) {
    fail("recipe", "expected strides without gaps for size ", tensor.sizes, ", got ", strides);
  }
  tensor.follow(strides);
}

DrawSource::DrawSource(const Distribution& distribution, bool is_complex)
    : RandomSource(is_complex ? &EngineRow::draws_complex : nullptr, "PyTorch's complex values"),
      distribution_(distribution) {
  if (!distribution.needs_finishing()) traits_.for_sampler = &distribution_;
}

}  // namespace kindling::detail
