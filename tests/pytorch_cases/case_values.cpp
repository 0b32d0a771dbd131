// Builds numbers and tensors from their descriptions.

#include <cmath>

#include "case_values.hpp"
#include "core/tensor.hpp"
#include "loops/copy.hpp"

namespace conformance {

void require_known_keys(const Json& object, std::initializer_list<std::string_view> known) {
  for (const auto& item : object.items()) {
    if (std::find(known.begin(), known.end(), item.key()) == known.end()) {
      throw NotUnderstood("unknown key " + item.key());
    }
  }
}

kd::Scalar scalar_from(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number_float()) return value.get<double>();
  if (value == "nan") return std::nan("");
  if (value == "inf") return HUGE_VAL;
  if (value == "-inf") return -HUGE_VAL;
  if (!value.is_object()) throw NotUnderstood("not a number: " + value.dump());
  return std::complex<double>(scalar_from(value.at("re")).to<double>(),
                              scalar_from(value.at("im")).to<double>());
}

kd::Shape shape_from(const Json& value) {
  if (value.is_number_integer()) return {value.get<std::int64_t>()};
  return value.get<std::vector<std::int64_t>>();
}

kd::Device device_from(const Json& value, kd::Device device) {
  if (value == "cpu") return device;
  if (value == "meta") return kd::DeviceType::meta;
  throw NotUnderstood("unknown device " + value.dump());
}

namespace {

/// Flat, and wide enough to hold the values exactly.
kd::Tensor listed_values(const Json& values, kd::DType dtype) {
  const auto collect = [&](auto element) {
    std::vector<decltype(element)> all;
    for (const Json& value : values) all.push_back(scalar_from(value).to<decltype(element)>());
    return all;
  };
  const kd::TensorOptions on_cpu{.device = "cpu"};
  if (kd::is_integer(dtype) &&
      std::none_of(values.begin(), values.end(), std::mem_fn(&Json::is_number_float))) {
    return dtype == kd::uint64 ? kd::from_values(collect(std::uint64_t{}), {values.size()}, on_cpu)
                               : kd::from_values(collect(std::int64_t{}), {values.size()}, on_cpu);
  }
  const std::vector<double> reals = collect(double{});
  if (!kd::is_complex(dtype)) return kd::from_values(reals, {reals.size()}, on_cpu);
  std::vector<std::complex<double>> pairs;
  for (std::size_t i = 0; i + 1 < reals.size(); i += 2) pairs.emplace_back(reals[i], reals[i + 1]);
  return kd::from_values(pairs, {pairs.size()}, on_cpu);
}

kd::Tensor ramp_values(const Json& ramp, std::int64_t count) {
  std::vector<double> values(count);
  for (std::int64_t i = 0; i < count; ++i) {
    values[i] = ramp.at(0).get<double>() +
                ramp.at(1).get<double>() * static_cast<double>(i % ramp.at(2).get<std::int64_t>());
  }
  return kd::from_values(values, {count}, {.device = "cpu"});
}

}  // namespace

kd::Tensor tensor_from(const Json& description, kd::Device device) {
  require_known_keys(description, {"size", "strides", "dtype", "device", "requires_grad", "values",
                                   "ramp", "layout"});
  const kd::Shape size = shape_from(description.at("size"));
  const kd::DType dtype = kd::parse_dtype(description.at("dtype").get<std::string>());
  const kd::Layout layout = kd::parse_layout(description.value("layout", "strided"));
  const bool requires_grad = description.value("requires_grad", false);
  device = device_from(description.value("device", Json("cpu")), device);
  if (layout != kd::strided) {
    return kd::zeros(
        size, {.dtype = dtype, .layout = layout, .device = device, .requires_grad = requires_grad});
  }
  kd::Tensor tensor = kd::empty_strided(size, shape_from(description.at("strides")),
                                        {.dtype = dtype, .device = device});
  whole_storage(tensor).fill_(7);
  if (description.contains("values")) {
    kd::detail::copy_elements(tensor, listed_values(description.at("values"), dtype).reshape(size));
  } else if (description.contains("ramp")) {
    kd::detail::copy_elements(tensor,
                              ramp_values(description.at("ramp"), tensor.numel()).reshape(size));
  }
  return tensor.requires_grad_(requires_grad);
}

kd::Tensor whole_storage(const kd::Tensor& tensor) {
  return kd::detail::alias(
      tensor, {tensor.impl().storage->allocation.bytes / tensor.element_size()}, {1}, 0);
}

}  // namespace conformance
