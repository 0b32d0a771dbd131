// Taking a ticket, and its part of a recipe's JSON.

#include "recipe/random_source.hpp"

#include <nlohmann/json.hpp>

#include "base/fail.hpp"
#include "random/generator.hpp"
#include "random/json_fields.hpp"

namespace kindling::detail {

void RandomSource::write_json(Json& json, const Arrangement& tensor) const {
  const EngineRow& row = ticket_->row();
  json["engine"] = row.name;
  json["seed"] = ticket_->seed();
  ticket_->write_json(json);
  if (row.numbering == Numbering::memory_order && !tensor.contiguous)
    json["strides"] = tensor.strides.vec();
}

void RandomSource::read_json(const Json& json, Arrangement& tensor) {
  const EngineRow& row = row_of(parse_engine(json.at("engine").get<std::string>()));
  require_engine("recipe", row, tensor);
  ticket_ = row.start(row, integer_in(json, "seed"))->read_ticket(json);
  if (row.numbering != Numbering::memory_order || !json.contains("strides")) return;
  const Shape strides = shape_in(json, "strides");
  if (strides.size() != tensor.sizes.size() || !is_dense(tensor.sizes, strides)) {
    fail("recipe", "expected strides without gaps for size ", tensor.sizes, ", got ", strides);
  }
  tensor.follow(strides);
}

void KeyedSource::bind(const Generator& generator, const Arrangement& tensor) {
  ticket_ = LockedState(generator)->take_draw({}, tensor);
}

}  // namespace kindling::detail
