// Calls a deck's factories, finding the inputs of the `_like` forms first.

#include "deck/recipes.hpp"

#include <kindling/hdf5.hpp>

#include "base/names.hpp"
#include "factories/catalog.hpp"
#include "random/engine.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {
namespace {

Recipe recipe_for(const TensorSpec& spec, const Tensor& input, const Generator& generator) {
  const recipe::RandomOptions options{generator, spec.options.dtype, spec.options.layout,
                                      spec.options.memory_format};
  const Call call{spec.function, spec.sizes, spec.arguments};
  return located(spec.where, [&] {
    Recipe made = input.defined() ? build_like(call, input, options) : build(call, options);
    if (spec.requires_grad) require_differentiable(spec.function, made.dtype());
    return made;
  });
}

/// Finds the inputs of `_like` forms, wherever in the deck they stand, as meta tensors.
class Inputs {
 public:
  Inputs(const Deck& deck, std::vector<std::string>& files)
      : specs_(deck.tensors), files_(files), prototypes_(specs_.size()) {
    for (std::size_t t = 0; t < specs_.size(); ++t) places_[specs_[t].name] = t;
  }

  Tensor of(std::size_t tensor) {
    if (!is_like(specs_[tensor].function)) return {};
    // Follow the inputs to one that is known, then work back. A loop, since chains may be long.
    std::vector<std::size_t> chain;
    Tensor known;
    for (std::size_t at = tensor; is_like(specs_[at].function) && !known.defined();) {
      const std::string& input = specs_[at].input;
      const auto found =
          places_.find(input.substr(std::min(input.find_first_not_of('/'), input.size())));
      if (found == places_.end()) {
        known = located(specs_[at].where, [&] { return from_file(input); });
      } else if (known = prototypes_[at = found->second]; !known.defined()) {
        chain.push_back(at);
      }
      if (chain.size() > specs_.size())
        fail(specs_[tensor].where, "the input of ", in_quotes(specs_[tensor].name),
             " leads round in a circle");
    }
    for (; !chain.empty(); chain.pop_back()) {
      known = prototypes_[chain.back()] =
          Prototype(recipe_for(specs_[chain.back()], known, Generator()));
    }
    return known;
  }

 private:
  Tensor from_file(const std::string& input) {
    const auto colon = input.find(":/") != std::string::npos ? input.find(":/") : input.rfind(':');
    if (colon == std::string::npos) {
      std::vector<std::string_view> names;
      names.reserve(places_.size());
      for (const auto& place : places_) names.emplace_back(place.first);
      if (names.size() == 1)
        throw Error(concat("expected an input of the form FILE:/DATASET, got ", in_quotes(input)));
      throw Error(unknown_name("input", input, names) + " (a dataset in a file is FILE:/DATASET)");
    }
    const std::string file = input.substr(0, colon);
    if (files_.empty() || files_.back() != file) files_.push_back(file);
    return hdf5::describe(file, input.substr(colon + 1));
  }

  const std::vector<TensorSpec>& specs_;
  std::vector<std::string>& files_;
  std::map<std::string, std::size_t> places_;
  std::vector<Tensor> prototypes_;
};

}  // namespace

Recipes make_recipes(const Deck& deck, std::uint64_t seed) {
  Recipes recipes;
  Inputs inputs(deck, recipes.input_files);
  const Generator in_order(seed, deck.engine, deck.engine_options);
  for (std::size_t t = 0; t < deck.tensors.size(); ++t) {
    const TensorSpec& spec = deck.tensors[t];
    const Generator unforked =
        row_of(deck.engine).forks ? Generator(seed, deck.engine, deck.engine_options) : in_order;
    const Generator generator = spec.fork_name ? in_order.fork(*spec.fork_name) : unforked;
    const Recipe made = recipe_for(spec, inputs.of(t), generator);
    recipes.items.push_back({spec.name, made});
  }
  return recipes;
}

}  // namespace kindling::detail
