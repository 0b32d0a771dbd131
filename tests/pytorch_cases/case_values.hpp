// Reads the values in a case. Whatever is not understood throws NotUnderstood.

#pragma once

#include <kindling/kindling.hpp>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace conformance {

namespace kd = kindling;
using Json = nlohmann::json;

/// Not a kd::Error, so that it can never pass for an expected failure.
struct NotUnderstood : std::logic_error {
  using std::logic_error::logic_error;
};

void require_known_keys(const Json& object, std::initializer_list<std::string_view> known);
kd::Scalar scalar_from(const Json& value);
kd::Shape shape_from(const Json& value);

/// `device` stands in for "cpu" in the cases, so that a GPU runs them too.
kd::Device device_from(const Json& value, kd::Device device);
kd::Tensor tensor_from(const Json& description, kd::Device device);
/// The buffer under a tensor, gaps included.
kd::Tensor whole_storage(const kd::Tensor& tensor);

}  // namespace conformance
