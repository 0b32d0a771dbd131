// Recipe: a tensor without storage, of which an index makes a part.

#include "factories/recipe.hpp"
#include "core/tensor.hpp"
#include "exchange.hpp"
#include "factories/catalog.hpp"
#include "properties.hpp"
#include "selection.hpp"

namespace kindling::python {
namespace {

Tensor rows_of(const Recipe& recipe, const Tensor& ids) {
  Shape sizes = recipe.sizes();
  sizes[0] = ids.numel();
  Tensor rows = empty(sizes, {.dtype = recipe.dtype(), .device = Device()});
  detail::fill_memory_rows("index", {}, detail::memory_of(rows), recipe, detail::memory_of(ids));
  return rows;
}

Tensor part_of(const Recipe& recipe, nb::handle index) {
  const Selection selection(recipe.sizes(), index);
  return without_gil([&] {
    if (const auto ids = selection.whole_rows(); ids && recipe.is_reproducible())
      return rows_of(recipe, *ids).reshape(selection.result_sizes());
    return selection.gather(recipe.dtype(), [&](const Tensor& out, const Shape& offset) {
      recipe.materialize_into(out, {offset, out.sizes()});
    });
  });
}

Tensor whole_of(const Recipe& recipe, nb::handle device, bool pin_memory) {
  PlacementOptions options{.pin_memory = pin_memory};
  if (!device.is_none()) options.device = device_from(device);
  return without_gil([&] { return recipe.materialize(options); });
}

void fill_box(const Recipe& recipe, nb::handle out, nb::handle offset, nb::handle periodic) {
  const Tensor target = tensor_from(out, "to_write");
  const Box box{shape_from({"materialize_into", "offset"}, without_arrays(offset)), target.sizes(),
                shape_from({"materialize_into", "periodic"}, without_arrays(periodic))};
  without_gil([&] { recipe.materialize_into(target, box); });
  call_foreign("note_written", out);
}

/// A pickle of release 1.1.0 has the JSON alone.
void unpickle_recipe(Recipe* self, nb::handle state) {
  const auto text =
      nb::cast<std::string>(is_sequence(state) ? nb::object(state[0]) : nb::borrow(state));
  const Shape strides = is_sequence(state) ? shape_from({"unpickle", "stride"}, state[1]) : Shape();
  new (self) Recipe(without_gil([&] { return detail::recipe_from_json(text, strides); }));
}

}  // namespace

void bind_recipe(nb::module_& module) {
  nb::class_<Recipe> type(
      module, "Recipe",
      "A tensor without storage. Index it like an array, and only those elements are made.");
  bind_properties(type);
  type.def_prop_ro("factory", &Recipe::factory)
      .def("__getitem__", part_of, "index"_a.none())
      .def("materialize", whole_of, nb::kw_only(), "device"_a = nb::none(), "pin_memory"_a = false,
           "The whole tensor.")
      .def("materialize_into", fill_box, "out"_a, "offset"_a = nb::tuple(),
           "periodic"_a = nb::tuple(),
           "Fills an array or tensor with the box at the offset, which may wrap along the periodic "
           "dimensions.")
      .def("__array__",
           [](const Recipe& self, const nb::args& args, const nb::kwargs& keywords) {
             return nb::cast(whole_of(self, nb::str("cpu"), false))
                 .attr("__array__")(*args, **keywords);
           })
      .def("to_json", &Recipe::to_json,
           "All that is needed to make the values again, in any later release.")
      .def_static(
          "from_json",
          [](std::string_view text) {
            return without_gil([&] { return Recipe::from_json(text); });
          },
          "text"_a, "The inverse of to_json.")
      .def("__getstate__",
           [](const Recipe& self) {
             return nb::make_tuple(self.to_json(), tuple_of(self.plan().strides));
           })
      .def("__setstate__", unpickle_recipe);
}

}  // namespace kindling::python
