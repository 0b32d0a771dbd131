// Generator, and the default one.

#include "arguments.hpp"
#include "module.hpp"

namespace kindling::python {
namespace {

/// As in PyTorch, a negative seed counts down from 2^64.
std::uint64_t seed_from(nb::handle value) {
  const Scalar seed = whole_from({"manual_seed", "seed"}, value);
  const auto* negative = std::get_if<std::int64_t>(&seed.value());
  return negative != nullptr ? static_cast<std::uint64_t>(*negative) : seed.to<std::uint64_t>();
}

Generator fork_of(const Generator& generator, nb::handle key) {
  if (nb::isinstance<nb::str>(key)) return generator.fork(nb::cast<std::string_view>(key));
  return generator.fork(integer_from({"fork", "name"}, key));
}

}  // namespace

void bind_generator(nb::module_& module) {
  nb::class_<Generator>(
      module, "Generator",
      "A seed, an engine, and how far the calls have come. Threads may share one.")
      .def(
          "__init__",
          [](Generator* self, nb::handle seed, std::string_view engine, const std::string& card) {
            new (self) Generator(seed_from(seed), parse_engine(engine), {card});
          },
          "seed"_a = Generator::default_seed, "engine"_a = "xorshift64", nb::kw_only(),
          "card"_a = "")
      .def_prop_ro("engine", [](const Generator& self) { return name(self.engine()); })
      .def_prop_ro("card", [](const Generator& self) { return self.options().card; })
      .def(
          "manual_seed",
          [](nb::handle self, nb::handle seed) {
            nb::cast<const Generator&>(self).manual_seed(seed_from(seed));
            return nb::borrow(self);
          },
          "seed"_a, "Starts again from this seed, and returns the generator.")
      .def("seed", &Generator::seed, "Seeds from the system's entropy, and returns the seed.")
      .def("initial_seed", &Generator::initial_seed, "The last seed that it was given.")
      .def("fork", fork_of, "name"_a,
           "An independent generator that depends only on this one's seed and a name or number.")
      .def("get_state", &Generator::get_state,
           "One line of text, valid on any machine and in any later release.")
      .def("set_state", &Generator::set_state, "state"_a, "Takes on a state, and its engine.")
      .def("__getstate__", &Generator::get_state)
      .def("__setstate__",
           [](Generator* self, std::string_view state) {
             const Generator restored;
             restored.set_state(state);
             new (self) Generator(restored);
           })
      .def("__repr__", [](const Generator& self) {
        return detail::concat("kindling.Generator(", self.initial_seed(), ", '", self.engine(),
                              "')");
      });

  module.attr("default_generator") = Generator(default_generator());
  module.def(
      "manual_seed", [](nb::handle seed) { return Generator(manual_seed(seed_from(seed))); },
      "seed"_a, "Seeds the default generator, and returns it. torch.manual_seed does not.");
  module.def(
      "seed", [] { return seed(); }, "Seeds the default generator from the system's entropy.");
  module.def("initial_seed", [] { return initial_seed(); }, "The default generator's.");
  module.def(
      "set_default_engine",
      [](std::string_view engine, const std::string& card) {
        set_default_engine(parse_engine(engine), {card});
      },
      "engine"_a, nb::kw_only(), "card"_a = "",
      "Restarts the default generator on another engine: 'mt19937' gives PyTorch's CPU numbers, "
      "and 'philox' its CUDA ones.");
}

}  // namespace kindling::python
