// The calls that give a Tensor or a Recipe.

#include "call.hpp"
#include "core/dtype.hpp"
#include "core/shape.hpp"
#include "exchange.hpp"
#include "factories/catalog.hpp"

namespace kindling::python {
namespace {

nb::object make_tensor(std::string_view function, nb::handle sizes, const nb::tuple& arguments,
                       nb::handle input, const nb::dict& given) {
  PythonCall made(PythonCall::Gives::tensor, function, sizes, arguments, input, given);
  RandomOptions& options = made.keywords.options;
  const nb::handle out = made.keywords.out;
  if (out) options.out = tensor_from(out, "to_write");
  Tensor result = without_gil([&] {
    if (!made.like) return detail::build(made.call, options);
    return detail::build_like(
        made.call, *made.like,
        RandomLikeOptions{options.generator, options.dtype, options.layout,
                          options.device ? options.device : made.usual_device,
                          options.requires_grad, options.pin_memory, options.memory_format});
  });
  if (!out) return nb::cast(std::move(result));
  if (!nb::isinstance<Tensor>(out)) call_foreign("note_written", out);
  return nb::borrow(out);
}

Recipe make_recipe(std::string_view function, nb::handle sizes, const nb::tuple& arguments,
                   nb::handle input, const nb::dict& given) {
  const PythonCall made(PythonCall::Gives::recipe, function, sizes, arguments, input, given);
  const RandomOptions& all = made.keywords.options;
  const recipe::RandomOptions options{all.generator, all.dtype, all.layout, all.memory_format};
  return without_gil([&] {
    return made.like ? detail::build_like(made.call, *made.like, options)
                     : detail::build(made.call, options);
  });
}

TensorOptions tensor_options(std::string_view function, const nb::dict& given) {
  const RandomOptions all = Keywords(function, given, {.layout = false}).options;
  start_kokkos_once();
  return {all.dtype, all.device, all.requires_grad, all.pin_memory};
}

Tensor from_numbers(const nb::list& numbers, nb::handle size, const nb::dict& given) {
  const TensorOptions options = tensor_options("tensor", given);
  std::vector<Scalar> values;
  DType natural = numbers.empty() ? get_default_dtype() : bool_;
  for (const nb::handle each : numbers)
    natural = std::max(
        natural, detail::natural_dtype(values.emplace_back(scalar_from({"tensor", "data"}, each))));
  const DType dtype = options.dtype.value_or(natural);
  std::vector<std::byte> elements;
  for (const Scalar& value : values) {
    const detail::RawElement raw = detail::checked_cast("tensor", value, dtype);
    const auto* bytes = reinterpret_cast<const std::byte*>(&raw);
    elements.insert(elements.end(), bytes, bytes + element_size(dtype));
  }
  const detail::KeepCurrentGpu kept;
  return detail::from_elements(elements.data(), values.size(), dtype,
                               shape_from({"tensor", "size"}, size), options);
}

/// Runs orthogonal_ or sparse_, which are no factories since they need the whole tensor.
void initialise_whole(std::string_view function, const Tensor& tensor,
                      const std::vector<double>& arguments, const Generator& generator) {
  without_gil([&] {
    if (function == "dirac_")
      return init::dirac_(tensor, Scalar(arguments.at(0)).to<std::int64_t>());
    if (function == "orthogonal_") return init::orthogonal_(tensor, arguments.at(0), {generator});
    return init::sparse_(tensor, arguments.at(0), arguments.at(1), {generator});
  });
}

}  // namespace

void bind_factories(nb::module_& module) {
  module.def("make_tensor", make_tensor, "function"_a, "sizes"_a.none(), "arguments"_a,
             "input"_a.none(), "keywords"_a);
  module.def("make_recipe", make_recipe, "function"_a, "sizes"_a.none(), "arguments"_a,
             "input"_a.none(), "keywords"_a);
  module.def("from_numbers", from_numbers);
  module.def("copy_of", [](const Tensor& values, const nb::dict& given) {
    const TensorOptions options = tensor_options("tensor", given);
    return without_gil([&] {
      const Tensor copy = empty(
          values.sizes(),
          {.dtype = options.dtype, .device = options.device, .pin_memory = options.pin_memory});
      return copy.copy_(values.detach()).requires_grad_(options.requires_grad);
    });
  });
  module.def("empty_strided", [](nb::handle size, nb::handle stride, const nb::dict& given) {
    const TensorOptions options = tensor_options("empty_strided", given);
    const detail::KeepCurrentGpu kept;
    return empty_strided(shape_from({"empty_strided", "size"}, size),
                         shape_from({"empty_strided", "stride"}, stride), options);
  });
  module.def("initialise_whole", initialise_whole);
  module.def("catalog", [] {
    std::map<std::string_view, std::vector<std::string_view>> names;
    for (const std::string_view function : detail::function_names()) {
      auto& parameters = names[function];
      for (const auto& each : detail::factory_named(function).parameters)
        parameters.push_back(each.name);
    }
    return names;
  });
}

}  // namespace kindling::python
