// A checked call that waits for memory of PyTorch's, which only PyTorch can resize or share.

#include <sys/mman.h>
#include <unistd.h>

#include "backend/profiling.hpp"
#include "call.hpp"
#include "factories/inputs.hpp"
#include "factories/like.hpp"
#include "factories/refill.hpp"
#include "recipe/materialize.hpp"
#include "tensor/default_dtype.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::python {
namespace {

/// Most of a large new tensor's time otherwise goes on faulting in small pages.
void ask_for_huge_pages(std::uintptr_t address, std::int64_t bytes) {
  constexpr std::uintptr_t huge_page = 2 << 20;
  const std::uintptr_t first = (address + huge_page - 1) / huge_page * huge_page;
  const std::uintptr_t end = (address + bytes) / huge_page * huge_page;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): PyTorch gives addresses as integers
  if (end > first) madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
}

class Planned {
 public:
  Planned(std::string_view function, nb::handle sizes, const nb::tuple& arguments, nb::handle input,
          const nb::dict& given, DType default_dtype, bool is_meta) {
    const detail::DefaultDtypeScope scope(default_dtype);
    const PythonCall made(PythonCall::Gives::tensor, function, sizes, arguments, input, given);
    const RandomOptions& options = made.keywords.options;
    start_kokkos_once();
    plan_ = made.like ? detail::make_plan_like(made.call, *made.like, options.dtype, options.layout,
                                               options.memory_format)
                      : detail::make_plan(
                            made.factory,
                            detail::with_recipes(
                                made.call, is_meta ? DeviceType::meta : DeviceType::cpu, false),
                            options.dtype, options.layout.value_or(strided), options.memory_format);
    if (options.requires_grad) detail::require_differentiable(function, plan_.dtype);
    generator_ = options.generator;
  }

  /// The sizes, the strides, the dtype's number and the layout's.
  nb::tuple geometry() const {
    return nb::make_tuple(tuple_of(plan_.sizes), tuple_of(plan_.strides),
                          static_cast<int>(plan_.dtype), static_cast<int>(plan_.layout));
  }

  /// Only now does the generator move.
  void fill(std::uintptr_t address) {
    without_gil([&] {
      const detail::Region region(plan_.function);
      detail::bind_for(Device(), plan_, generator_);
      ask_for_huge_pages(address, detail::product(plan_.sizes) * element_size(plan_.dtype));
      // NOLINTNEXTLINE(performance-no-int-to-ptr): PyTorch gives addresses as integers
      detail::materialize(
          {}, {reinterpret_cast<void*>(address), plan_.dtype, plan_.sizes, plan_.strides}, plan_,
          {.extent = plan_.sizes});
    });
  }

 private:
  detail::Plan plan_;
  std::optional<Generator> generator_;
};

}  // namespace

void bind_planned(nb::module_& module) {
  nb::class_<Planned>(module, "Planned")
      .def(nb::init<std::string_view, nb::handle, const nb::tuple&, nb::handle, const nb::dict&,
                    DType, bool>(),
           "function"_a, "sizes"_a.none(), "arguments"_a, "input"_a.none(), "keywords"_a,
           "default_dtype"_a, "is_meta"_a)
      .def("geometry", &Planned::geometry)
      .def("fill", &Planned::fill);
  module.def("ask_for_huge_pages", ask_for_huge_pages);
}

}  // namespace kindling::python
