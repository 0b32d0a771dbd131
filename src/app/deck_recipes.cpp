#include "app/deck_recipes.hpp"

#include <cmath>

#include "core/strides.hpp"
#include "core/tensor_impl.hpp"
#include "factories/table.hpp"
#include "io/dataset.hpp"

namespace kindling::app {
namespace {

constexpr std::string_view heading = "# Kindling deck, with defaults filled in\n";

Recipe recipe_for(const TensorSpec& spec, const Tensor& input, const Generator& generator) {
  const recipe::RandomOptions options{generator, spec.options.dtype, spec.options.layout,
                                      spec.options.memory_format};
  const detail::Call call{spec.function, spec.sizes, spec.arguments};
  return located(spec.where, [&] {
    Recipe made =
        input.defined() ? detail::build_like(call, input, options) : detail::build(call, options);
    if (spec.requires_grad) detail::require_differentiable(spec.function, made.dtype());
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
    if (!detail::is_like(specs_[tensor].function)) return {};
    // Follow the inputs to one that is known, then work back. A loop, since chains may be long.
    std::vector<std::size_t> chain;
    Tensor known;
    for (std::size_t at = tensor; detail::is_like(specs_[at].function) && !known.defined();) {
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
      throw Error(detail::unknown_name("input", input, names) +
                  " (a dataset in a file is FILE:/DATASET)");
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

std::string toml_value(const detail::Parameter& parameter, const Scalar& argument) {
  const std::string text = parameter.text_of(argument);
  const bool needs_quotes = parameter.kind == detail::Parameter::Kind::choice ||
                            argument.is_complex() ||
                            std::holds_alternative<std::uint64_t>(argument.value());
  return needs_quotes ? toml_string(text) : text;
}

std::string canonical_entry(const TensorSpec& spec, const detail::Plan& plan) {
  const detail::Factory& factory = *plan.factory;
  std::string text = concat("\n[[tensor]]\nname = ", toml_string(spec.name), "\nfactory = \"",
                            factory.name, "\"\n");
  if (factory.sized) text += concat("size = ", plan.sizes, '\n');
  text += concat("dtype = \"", plan.dtype, "\"\nlayout = \"", plan.layout, "\"\n");
  if (!plan.contiguous)
    text += concat("memory_format = \"", plan.sizes.size() == 4 ? channels_last : channels_last_3d,
                   "\"\n");
  for (std::size_t p = 0; p < factory.parameters.size(); ++p) {
    text += concat(factory.parameters[p].name, " = ",
                   toml_value(factory.parameters[p], plan.arguments[p]), '\n');
  }
  if (factory.random && plan.stream.engine != Engine::mt19937)
    text += "stream = " + (spec.stream ? toml_string(*spec.stream) : "false") + '\n';
  return spec.requires_grad ? text + "requires_grad = true\n" : text;
}

std::optional<RawDeck> carried_deck(hid_t file, const std::string& path) {
  const std::string text = detail::h5::text(file, "deck").value_or("");
  if (!text.starts_with(heading)) return std::nullopt;
  return parse_deck("the deck in " + path, text);
}

}  // namespace

Recipes make_recipes(const Deck& deck, std::uint64_t seed) {
  Recipes recipes;
  recipes.canonical_deck =
      concat(heading, "seed = ", seed > INT64_MAX ? toml_string(concat(seed)) : concat(seed),
             "\nengine = \"", deck.engine, "\"\n");
  Inputs inputs(deck, recipes.input_files);
  const Generator in_order(seed, deck.engine);
  for (std::size_t t = 0; t < deck.tensors.size(); ++t) {
    const TensorSpec& spec = deck.tensors[t];
    const Generator generator = spec.stream                      ? in_order.fork(*spec.stream)
                                : deck.engine == Engine::mt19937 ? in_order
                                                                 : Generator(seed, deck.engine);
    const Recipe made = recipe_for(spec, inputs.of(t), generator);
    recipes.items.push_back({spec.name, made});
    recipes.canonical_deck += canonical_entry(spec, made.plan());
  }
  return recipes;
}

std::optional<std::uint64_t> recorded_seed(const std::string& path) {
  const detail::h5::Quiet quiet;
  try {
    const auto deck = carried_deck(detail::open_known_format(path), path);
    return deck ? deck->top.read("seed", parse_seed).value_or(std::nullopt) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // the writer decides what becomes of a file that cannot be read
  }
}

std::vector<std::string> missing_tensors(const std::string& path) {
  const detail::h5::Quiet quiet;
  const auto file = detail::open_known_format(path);
  std::vector<std::string> missing;
  for (const Fields& tensor : carried_deck(file, path).value_or(RawDeck()).tensors) {
    const std::string name = tensor.text("name").value_or("");
    const Layout layout = tensor.read("layout", parse_layout).value_or(strided);
    std::vector<std::string> datasets{name};
    if (layout != strided) {
      for (const std::string_view part : detail::part_names(layout))
        datasets.push_back(concat(name, '/', part));
    }
    for (const std::string& dataset : datasets) {
      if (H5Lexists(file, dataset.c_str(), H5P_DEFAULT) <= 0) missing.push_back(dataset);
    }
  }
  return missing;
}

}  // namespace kindling::app
