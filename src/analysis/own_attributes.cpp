// Reads attributes of any shape, whoever wrote them.

#include "analysis/own_attributes.hpp"

#include "base/names.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/format.hpp"
#include "hdf5/types.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail {
namespace {

OwnAttribute read_attribute(hid_t object, const std::string& name) {
  const h5::Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT), "open " + in_quotes(name));
  const h5::Handle type(H5Aget_type(attribute), "read an attribute");
  const h5::Handle space(H5Aget_space(attribute), "read an attribute");
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {name};
  const Shape sizes = h5::sizes_of(space);
  std::vector<OwnAttribute::Value> values;
  if (H5Tget_class(type) == H5T_STRING) {
    for (std::string& text : h5::texts(object, name.c_str())) values.emplace_back(std::move(text));
    return {name, sizes, std::move(values)};
  }
  const auto dtype = h5::dtype_for(type);
  if (!dtype) return {name, sizes};
  std::vector<std::byte> bytes(checked_bytes(name, sizes, *dtype));
  if (!bytes.empty())
    h5::check(H5Aread(attribute, h5::memory_type(type, *dtype), bytes.data()),
              "read " + in_quotes(name));
  for (std::size_t at = 0; at < bytes.size(); at += element_size(*dtype))
    values.emplace_back(stored_scalar(*dtype, &bytes[at]));
  return {name, sizes, std::move(values)};
}

}  // namespace

std::vector<OwnAttribute> own_attributes(const Dataset& dataset) {
  const bool is_ours = h5::text(dataset.id(), "digest_kind").has_value();
  std::vector<OwnAttribute> attributes;
  for (const std::string& name : h5::attribute_names(dataset.id())) {
    if (is_ours && is_format_attribute(name)) continue;
    attributes.push_back(read_attribute(dataset.id(), name));
  }
  return attributes;
}

}  // namespace kindling::detail
