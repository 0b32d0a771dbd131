// Taking a ticket, and its part of a recipe's JSON.

#include "recipe/random_source.hpp"

#include <nlohmann/json.hpp>

#include "base/fail.hpp"
#include "random/generator.hpp"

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
  ticket_ = row.start(row, json.at("seed").get<std::uint64_t>())->read_ticket(json);
  if (row.numbering != Numbering::memory_order || !json.contains("strides")) return;
  const Shape strides = json.at("strides").get<std::vector<std::int64_t>>();
  if (strides.size() != tensor.sizes.size() || !is_dense(tensor.sizes, strides)) {
    fail("recipe", "expected strides without gaps for size ", tensor.sizes, ", got ", strides);
  }
  tensor.follow(strides);
}

void KeyedSource::bind(const Generator& generator, const Arrangement& tensor) {
  ticket_ = LockedState(generator)->take_draw({}, tensor);
}

}  // namespace kindling::detail
