// Describes datasets as XDMF grids.

#include "hdf5/xdmf.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <map>

#include "base/display.hpp"

namespace kindling::detail {
namespace {

constexpr const char* document_form = R"(<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0">
  <Domain>
{}  </Domain>
</Xdmf>
)";

constexpr const char* grid_form = R"(    <Grid Name="{0}" GridType="Uniform">
      <Topology TopologyType="{1}DCoRectMesh" Dimensions="{0}"/>
      <Geometry GeometryType="ORIGIN_DXDY{2}">
        <DataItem Format="XML" NumberType="Float" Dimensions="{1}">0 0{3}</DataItem>
        <DataItem Format="XML" NumberType="Float" Dimensions="{1}">1 1{4}</DataItem>
      </Geometry>
{5}    </Grid>
)";

constexpr const char* attribute_form =
    R"(      <Attribute Name="{}" AttributeType="Scalar" Center="Node">
        <DataItem Format="HDF" NumberType="{}" Precision="{}" Dimensions="{}">{}</DataItem>
      </Attribute>
)";

const char* number_type(DType dtype) {
  if (is_floating_point(dtype)) return "Float";
  if (element_size(dtype) == 1) return is_unsigned(dtype) ? "UChar" : "Char";
  return is_unsigned(dtype) ? "UInt" : "Int";
}

std::string attribute_text(const std::string& file, const std::string& name, const Recipe& made) {
  // HDF5 widens 16-bit floats as the reader asks for four bytes.
  const std::int64_t bytes =
      std::max<std::int64_t>(element_size(made.dtype()), is_floating_point(made.dtype()) ? 4 : 1);
  return fmt::format(attribute_form, xml_escaped(name), number_type(made.dtype()), bytes,
                     fmt::join(made.sizes(), " "), xml_escaped(file + ":/" + name));
}

std::string grid_text(std::vector<std::int64_t> sizes, const std::string& attributes) {
  if (sizes.size() == 1) sizes.insert(sizes.begin(), 1);
  const bool solid = sizes.size() == 3;
  return fmt::format(grid_form, fmt::join(sizes, " "), sizes.size(), solid ? "DZ" : "",
                     solid ? " 0" : "", solid ? " 1" : "", attributes);
}

}  // namespace

Xdmf xdmf_of(const std::string& path, const std::vector<hdf5::Item>& items) {
  const std::string file = std::filesystem::path(path).filename();
  std::map<std::vector<std::int64_t>, std::string> attributes;
  Xdmf xdmf;
  for (const hdf5::Item& item : items) {
    const auto& made = std::get<Recipe>(item.content);
    const bool is_real = is_floating_point(made.dtype()) || is_integer(made.dtype());
    // Readers split "FILE:/DATASET" at any colon.
    if (!is_real || made.nbytes() == 0 || made.sizes().empty() || made.sizes().size() > 3 ||
        (file + item.name).find(':') != std::string::npos) {
      xdmf.left_out.push_back(item.name);
    } else {
      attributes[made.sizes().vec()] += attribute_text(file, item.name, made);
    }
  }
  std::string grids;
  for (const auto& [sizes, listed] : attributes) grids += grid_text(sizes, listed);
  xdmf.text = fmt::format(document_form, grids);
  return xdmf;
}

}  // namespace kindling::detail
