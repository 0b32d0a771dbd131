// Takes a random source's call from a generator, or from a recipe's JSON.

#include "factories/source.hpp"

#include "core/json.hpp"

namespace kindling::detail {

void Source::fill_rows(const RowDestination& to) const {
  fill_rows_through_host(to, [&](const Destination& box) { fill(box); });
}

void require_dtype_of_engine(std::string_view function, const EngineRow& engine,
                             const TensorInfo& tensor) {
  if (is_complex(tensor.dtype))
    require_ability(function, engine, &EngineRow::draws_complex, "PyTorch's complex values");
}

void RandomSource::require_engine(std::string_view function, const EngineRow& engine,
                                  const TensorInfo& tensor) const {
  require_dtype_of_engine(function, engine, tensor);
  if (ability_ != nullptr) require_ability(function, engine, ability_, what_);
}

void RandomSource::bind(std::string_view function, const Generator& generator,
                        const TensorInfo& tensor) {
  const LockedState state(generator);
  require_engine(function, state->row(), tensor);
  keep(next_call(*state, tensor));
}

std::unique_ptr<RandomCall> RandomSource::next_call(EngineState& state,
                                                    const TensorInfo& tensor) const {
  return state.next_call({}, tensor);
}

void RandomSource::keep(std::unique_ptr<RandomCall> taken) {
  call_ = std::move(taken);
  traits_.call = call_.get();
  traits_.repeats = call_->row().repeats;
  traits_.follows_memory_order = call_->row().numbering == Numbering::memory_order;
  traits_.needs_host = call_->row().needs_host;
}

void RandomSource::write_json(Json& json, const TensorInfo& tensor) const {
  const EngineRow& row = call_->row();
  json["engine"] = row.name;
  json["seed"] = call_->seed();
  call_->write_json(json);
  if (row.numbering == Numbering::memory_order && !tensor.contiguous)
    json["strides"] = tensor.strides.vec();
}

void RandomSource::read_json(const Json& json, TensorInfo& tensor) {
  const EngineRow& row = row_of(parse_engine(json.at("engine").get<std::string>()));
  require_engine("recipe", row, tensor);
  keep(row.start(row, integer_in(json, "seed"))->read_call(json));
  if (row.numbering != Numbering::memory_order || !json.contains("strides")) return;
  const Shape strides = shape_in(json, "strides");
  if (strides.size() != tensor.sizes.size() || !is_dense(tensor.sizes, strides)) {
    fail("recipe", "expected strides without gaps for size ", tensor.sizes, ", got ", strides);
  }
  tensor.follow(strides);
}

DrawSource::DrawSource(const Distribution& distribution)
    : RandomSource(nullptr), distribution_(distribution) {
  if (!distribution.needs_finishing()) traits_.for_sampler = &distribution_;
}

}  // namespace kindling::detail
