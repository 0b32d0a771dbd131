// Fills tensors that PyTorch has allocated, since only those can be resized or shared between
// processes.

#include "backend/memory.hpp"
#include "backend/runtime.hpp"
#include "call.hpp"
#include "core/dtype.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "factories/build.hpp"
#include "factories/recipe.hpp"
#include "factories/varying.hpp"
#include "foreign_pages.hpp"

namespace kindling::python {
namespace {

std::span<std::byte> memory_at(std::uintptr_t address, std::size_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): PyTorch gives addresses as integers
  return {reinterpret_cast<std::byte*>(address), bytes};
}

detail::Plan plan_of(const PythonCall& made, bool is_meta) {
  const RandomOptions& options = made.keywords.options;
  if (made.like) {
    return detail::make_plan_like(made.call, *made.like, options.dtype, options.layout,
                                  options.memory_format);
  }
  return detail::make_plan(
      made.factory,
      detail::with_recipes(made.call, is_meta ? DeviceType::meta : DeviceType::cpu, false),
      options.dtype, options.layout.value_or(strided), options.memory_format);
}

/// The generator moves on only here, after every check has passed.
void fill_dense(std::uintptr_t address, detail::Plan& plan, const RandomOptions& options,
                bool is_pinned) {
  const std::span memory =
      memory_at(address, detail::product(plan.sizes) * element_size(plan.dtype));
  // A few values take less time than handing over the GIL.
  std::optional<ReleasedGil> released;
  if (memory.size() > 16384) released.emplace();
  const detail::Region region(plan.function);
  detail::bind_for(Device(), plan, options.generator);
  ask_for_huge_pages(memory);
  if (!is_pinned && detail::is_all_zero(plan) && zero_by_new_pages(memory)) return;
  detail::materialize({}, {memory.data(), plan.dtype, plan.sizes, plan.strides}, plan,
                      {.extent = plan.sizes});
}

/// It looks up what it needs of PyTorch once: a small tensor's time is mostly Python's.
class TorchMaker {
 public:
  /// `dtypes` are PyTorch's, in the order of ours. `new_key` gives one int64 on the CPU.
  TorchMaker(nb::module_ torch, nb::tuple dtypes, nb::callable new_key)
      : torch_(std::move(torch)), dtypes_(std::move(dtypes)), new_key_(std::move(new_key)) {}

  /// Without a generator, a random call takes a key from PyTorch's. That suits only xorshift64,
  /// so under another default engine this returns None. Without `fills`, it only allocates.
  template <bool fills>
  nb::object make(std::string_view function, nb::handle sizes, const nb::tuple& arguments,
                  nb::handle input, const nb::dict& given, const nb::dict& placement,
                  bool is_meta) {
    const DType usual = ours(get_default_dtype_());
    start_kokkos_once();
    PythonCall made(PythonCall::Gives::tensor, function, sizes, arguments, input, given);
    RandomOptions& options = made.keywords.options;
    const bool needs_key = fills && made.factory.random && !options.generator;
    if (needs_key && default_generator().engine() != Engine::xorshift64) return nb::none();
    detail::Plan plan = [&] {
      const detail::DefaultDtypeScope scope(usual);
      return plan_of(made, is_meta);
    }();
    if (options.requires_grad) detail::require_differentiable(function, plan.dtype);

    nb::object result = allocate(plan, usual, placement);
    if (fills && plan.layout == strided && !function.starts_with("empty")) {
      const bool is_cpu = nb::cast<bool>(result.attr(is_cpu_));
      if (is_cpu || !nb::cast<bool>(result.attr("is_meta"))) {
        if (needs_key) options.generator.emplace(draw_key());
        fill(result, is_cpu, plan, options, placement);
      }
    }
    if (options.requires_grad) result.attr("requires_grad_")();
    return result;
  }

 private:
  /// The random_ method of a tensor of one int64, and the address of that element.
  using Key = std::pair<nb::object, const std::uint64_t*>;

  /// Gives what torch.randint(2**62) would, in less time.
  std::uint64_t draw_key() {
    // PyTorch lets go of the GIL, so each thread that is drawing needs a tensor of its own.
    if (spare_keys_.empty()) {
      const nb::object tensor = new_key_();
      const auto element = memory_at(nb::cast<std::uintptr_t>(tensor.attr(data_ptr_)()), 8);
      spare_keys_.emplace_back(tensor.attr("random_"),
                               reinterpret_cast<std::uint64_t*>(element.data()));
    }
    Key key = std::move(spare_keys_.back());
    spare_keys_.pop_back();
    key.first();
    return *spare_keys_.emplace_back(std::move(key)).second % (1ULL << 62);
  }

  DType ours(nb::handle dtype) const {
    for (std::size_t number = 0; number < dtypes_.size(); ++number)
      if (dtype.is(dtypes_[number])) return static_cast<DType>(number);
    return dtype_from(dtype);
  }

  nb::object allocate(const detail::Plan& plan, DType usual, const nb::dict& placement) const {
    const nb::tuple sizes = tuple_of(plan.sizes);
    const nb::handle dtype = dtypes_[static_cast<std::size_t>(plan.dtype)];
    if (plan.layout != strided) {
      const nb::object layout = torch_.attr(nb::object(nb::cast(plan.layout).attr("name")));
      return torch_.attr("zeros")(sizes, "dtype"_a = dtype, "layout"_a = layout, **placement);
    }
    const bool is_usual = placement.empty() && plan.dtype == usual;
    if (is_usual && plan.strides == detail::row_major_strides(plan.sizes)) return empty_(sizes);
    return empty_strided_(sizes, tuple_of(plan.strides), "dtype"_a = dtype, **placement);
  }

  void fill(nb::handle result, bool is_cpu, detail::Plan& plan, const RandomOptions& options,
            const nb::dict& placement) const {
    // A subclass that a mode has put in its place may say that it is on the CPU, and have no
    // memory.
    if (is_cpu && result.type().is(tensor_type_)) {
      return fill_dense(nb::cast<std::uintptr_t>(result.attr(data_ptr_)()), plan, options,
                        !placement.empty() && placement.contains("pin_memory"));
    }
    const Tensor staged = detail::allocate_for(plan, plan.sizes, plan.strides, {Device()});
    fill_dense(reinterpret_cast<std::uintptr_t>(staged.data_ptr()), plan, options, false);
    result.attr("copy_")(torch_.attr("from_dlpack")(staged));
  }

  nb::module_ torch_;
  nb::tuple dtypes_;
  nb::callable new_key_;
  std::vector<Key> spare_keys_;
  nb::object tensor_type_ = torch_.attr("Tensor");
  nb::object empty_ = torch_.attr("empty");
  nb::object empty_strided_ = torch_.attr("empty_strided");
  nb::object get_default_dtype_ = torch_.attr("get_default_dtype");
  nb::object is_cpu_ = nb::steal(PyUnicode_InternFromString("is_cpu"));
  nb::object data_ptr_ = nb::steal(PyUnicode_InternFromString("data_ptr"));
};

/// Counts the elements of a call's sizes. A symbolic size gives infinity, since a tracer would make
/// any look at it a condition of its graph.
double count_of(PyObject* sizes) {
  if (!is_sequence(sizes) || PySequence_Fast_GET_SIZE(sizes) == 0) return INFINITY;
  PyObject* first = PySequence_Fast_GET_ITEM(sizes, 0);
  if (PySequence_Fast_GET_SIZE(sizes) == 1 && is_sequence(first)) sizes = first;
  double count = 1;
  for (PyObject* size : std::span(PySequence_Fast_ITEMS(sizes), PySequence_Fast_GET_SIZE(sizes))) {
    int overflow = 0;
    const long number = PyLong_CheckExact(size) ? PyLong_AsLongAndOverflow(size, &overflow) : -1;
    if (number < 0) return INFINITY;
    count *= static_cast<double>(number);
  }
  return count;
}

PyObject* zeros_are_few(PyObject* /*module*/, PyObject* sizes) {
  return nb::bool_(count_of(sizes) < 1 << 23).release().ptr();
}

constexpr int few_normals = 512;

/// The other engines have numbers that PyTorch's CPU generator does not give.
PyObject* normals_are_few(PyObject* /*module*/, PyObject* sizes) {
  const bool are_few =
      count_of(sizes) <= few_normals && default_generator().engine() == Engine::xorshift64;
  return nb::bool_(are_few).release().ptr();
}

}  // namespace

void bind_for_torch(nb::module_& module) {
  nb::class_<TorchMaker>(module, "TorchMaker")
      .def(nb::init<nb::module_, nb::tuple, nb::callable>())
      .def("make", &TorchMaker::make<true>, "function"_a, "sizes"_a.none(), "arguments"_a,
           "input"_a.none(), "keywords"_a, "placement"_a, "is_meta"_a)
      .def("make_blank", &TorchMaker::make<false>, "function"_a, "sizes"_a.none(), "arguments"_a,
           "input"_a.none(), "keywords"_a, "placement"_a, "is_meta"_a);
  // These bypass nanobind, since every 50 ns shows in a small call.
  static PyMethodDef methods[] = {{"zeros_are_few", zeros_are_few, METH_O, nullptr},
                                  {"normals_are_few", normals_are_few, METH_O, nullptr},
                                  {}};
  module.attr("few_normals") = few_normals;
  PyModule_AddFunctions(module.ptr(), methods);
  module.def("constant_named", [](std::string_view keyword, nb::handle value) {
    return keyword == "dtype"    ? name(dtype_from(value))
           : keyword == "layout" ? name(layout_from(value))
                                 : name(memory_format_from(value));
  });
  module.def("ask_for_huge_pages", [](std::uintptr_t address, std::size_t bytes) {
    ask_for_huge_pages(memory_at(address, bytes));
  });
}

}  // namespace kindling::python
