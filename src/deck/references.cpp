// Follows aliases, and orders tensors by their inputs, in loops: chains may be long.

#include "deck/references.hpp"

#include "base/names.hpp"
#include "factories/catalog.hpp"

namespace kindling::detail {
namespace {

std::string without_root(const std::string& name) {
  return name.substr(std::min(name.find_first_not_of('/'), name.size()));
}

}  // namespace

References::References(const Deck& deck) : specs_(deck.tensors) {
  for (std::size_t t = 0; t < specs_.size(); ++t) places_[specs_[t].name] = t;
  std::map<std::string, const Reference*> targets;
  for (const AliasSpec& alias : deck.aliases) targets[alias.name] = &alias.target;
  for (const AliasSpec& alias : deck.aliases) {
    std::vector<std::string> chain{alias.name};
    const Reference* last = &alias.target;
    for (; !find(last->name) && targets.contains(without_root(last->name));
         last = targets[chain.back()]) {
      chain.push_back(without_root(last->name));
      if (chain.size() > targets.size())
        fail(alias.target.where, in_quotes(alias.name), " leads round in a circle");
    }
    const std::size_t place = place_of(*last);
    for (const std::string& name : chain) places_[name] = place;
  }
}

std::optional<std::size_t> References::find(const std::string& name) const {
  const auto found = places_.find(without_root(name));
  return found != places_.end() ? std::optional(found->second) : std::nullopt;
}

std::size_t References::place_of(const Reference& reference, std::string_view wanted) const {
  if (const auto place = find(reference.name)) return *place;
  const bool is_alone = places_.size() <= 1 && !wanted.empty();
  if (is_alone) fail(reference.where, "expected ", wanted, ", got ", in_quotes(reference.name));
  fail(reference.where, wanted.empty() ? "" : concat("expected ", wanted, " or a tensor: "),
       unknown_name("tensor", reference.name, names()));
}

std::vector<std::string_view> References::names() const {
  std::vector<std::string_view> all;
  all.reserve(places_.size());
  for (const auto& place : places_) all.emplace_back(place.first);
  return all;
}

std::vector<std::size_t> References::inputs_of(const TensorSpec& spec) const {
  std::vector<std::size_t> inputs;
  if (const auto place = is_like(spec.function) ? find(spec.input) : std::nullopt)
    inputs.push_back(*place);
  for (const auto& [parameter, reference] : spec.references)
    inputs.push_back(place_of(reference, "a number"));
  return inputs;
}

std::vector<std::size_t> References::inputs_first() const {
  enum class Stage : std::uint8_t { unseen, open, placed };
  std::vector<Stage> stages(specs_.size());
  std::vector<std::size_t> order;
  for (std::size_t first = 0; first < specs_.size(); ++first) {
    for (std::vector path{first}; !path.empty() && stages[first] != Stage::placed;) {
      const TensorSpec& spec = specs_[path.back()];
      stages[path.back()] = Stage::open;
      const std::vector<std::size_t> inputs = inputs_of(spec);
      const auto next =
          std::ranges::find_if(inputs, [&](std::size_t t) { return stages[t] != Stage::placed; });
      if (next == inputs.end()) {
        stages[order.emplace_back(path.back())] = Stage::placed;
        path.pop_back();
      } else if (stages[*next] == Stage::open) {
        fail(specs_[*next].where, "the input of ", in_quotes(specs_[*next].name),
             " leads round in a circle");
      } else {
        path.push_back(*next);
      }
    }
  }
  return order;
}

}  // namespace kindling::detail
