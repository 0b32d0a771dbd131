// The source that copies a tensor. In JSON its bytes are hexadecimal digits.

#include "recipe/sources/given.hpp"

#include <nlohmann/json.hpp>

#include "base/fail.hpp"
#include "fill/each_element.hpp"
#include "recipe/plan.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {
namespace {

template <class Bits>
struct CopyBits {
  Bits* to;
  const Bits* from;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const { to[at[0]] = from[at[1]]; }
};

class GivenSource final : public Source {
 public:
  Tensor values;

  void fill(const Destination& to) const override {
    if (values.device().is_gpu()) return copy(to);
    fill_on_host(to, [&](const Destination& on_host) { copy(on_host); });
  }
  void fill_rows(const RowDestination& to) const override {
    fill_rows_through_host(to, [&](const Destination& box) { fill(box); });
  }

  /// Only a contiguous copy on the host is in a recipe that can be asked for this.
  void write_json(Json& json, const Arrangement& /*tensor*/) const override {
    std::string text;
    for (const std::byte byte : std::span(values.impl().data(), values.nbytes()))
      text += {digits[std::to_integer<int>(byte) / 16], digits[std::to_integer<int>(byte) % 16]};
    json["bytes"] = std::move(text);
  }

  void read_json(const Json& json, Arrangement& tensor) override {
    const auto& text = json.at("bytes").get_ref<const std::string&>();
    const std::int64_t count = product(tensor.sizes) * element_size(tensor.dtype);
    if (std::ssize(text) / 2 != count || text.find_first_not_of(digits) != std::string::npos)
      fail("recipe", "expected ", count, " bytes as pairs of hexadecimal digits");
    // Not a tensor's own memory, which would need Kokkos.
    const auto bytes = std::make_shared<std::vector<std::uint8_t>>(count);
    for (std::int64_t i = 0; i < count; ++i) {
      const auto byte = 16 * digits.find(text[2 * i]) + digits.find(text[2 * i + 1]);
      (*bytes)[i] = tensor.dtype == bool_ ? static_cast<int>(byte != 0) : byte;
    }
    values = borrow({bytes->data(), tensor.dtype, tensor.sizes, tensor.strides}, {}, bytes);
  }

 private:
  static constexpr std::string_view digits = "0123456789abcdef";

  void copy(const Destination& to) const {
    const Memory from = memory_of(values);
    visit_width(element_size(from.dtype), [&](auto bits) {
      using Bits = decltype(bits);
      for_each_element(to.executor, "kindling::copy_given",
                       Walk<2>(to.memory.sizes, {&to.memory.strides, &from.strides}),
                       CopyBits<Bits>{static_cast<Bits*>(to.memory.data),
                                      static_cast<const Bits*>(address_in(from, to.offset))});
    });
  }
};

}  // namespace

const Factory& given_values() {
  static const Factory factory{
      .name = "tensor", .rule = [](Plan& plan) { plan.source = std::make_unique<GivenSource>(); }};
  return factory;
}

Recipe recipe_of(const Tensor& tensor) {
  Plan plan = make_plan(given_values(), {"tensor", tensor.sizes()}, tensor.dtype(), strided, {});
  static_cast<GivenSource&>(*plan.source).values = tensor.detach();
  return Recipe(std::make_shared<const Plan>(std::move(plan)));
}

const Tensor* given_tensor(const Recipe& recipe) {
  const Plan& plan = recipe.plan();
  return plan.factory == &given_values() ? &static_cast<const GivenSource&>(*plan.source).values
                                         : nullptr;
}

}  // namespace kindling::detail
