#include "app/xdmf.hpp"

#include <filesystem>
#include <iostream>

#include "app/text.hpp"

namespace kindling::app {
namespace {

std::string spaced(const std::vector<std::int64_t>& values) {
  std::string text;
  for (const std::int64_t value : values) text += concat(text.empty() ? "" : " ", value);
  return text;
}

/// HDF5 widens 16-bit floats as the reader asks for four bytes.
std::string number_type(DType dtype) {
  const char* kind = is_floating_point(dtype) ? "Float"
                     : dtype == uint8         ? "UChar"
                     : dtype == int8          ? "Char"
                     : is_unsigned(dtype)     ? "UInt"
                                              : "Int";
  return concat("NumberType=\"", kind, "\" Precision=\"",
                is_floating_point(dtype) ? std::max<std::int64_t>(element_size(dtype), 4)
                                         : element_size(dtype),
                '"');
}

std::string grid_text(std::vector<std::int64_t> sizes, const std::string& attributes) {
  if (sizes.size() == 1) sizes.insert(sizes.begin(), 1);
  const std::size_t rank = sizes.size();
  const auto all = [&](std::int64_t value) {
    return concat("        <DataItem Format=\"XML\" NumberType=\"Float\" Dimensions=\"", rank,
                  "\">", spaced(std::vector(rank, value)), "</DataItem>\n");
  };
  return concat("    <Grid Name=\"", spaced(sizes),
                "\" GridType=\"Uniform\">\n      <Topology TopologyType=\"", rank,
                "DCoRectMesh\" Dimensions=\"", spaced(sizes),
                "\"/>\n      <Geometry GeometryType=\"ORIGIN_DXDY", rank == 3 ? "DZ" : "", "\">\n",
                all(0), all(1), "      </Geometry>\n", attributes, "    </Grid>\n");
}

}  // namespace

std::string xdmf_text(const std::string& path, const std::vector<hdf5::Item>& items) {
  const std::string file = std::filesystem::path(path).filename();
  std::map<std::vector<std::int64_t>, std::string> attributes;
  std::vector<std::string> left_out;
  for (const hdf5::Item& item : items) {
    const auto& made = std::get<Recipe>(item.content);
    const bool is_real = is_floating_point(made.dtype()) || is_integer(made.dtype());
    // Readers split "FILE:/DATASET" at any colon.
    if (!is_real || made.nbytes() == 0 || made.sizes().empty() || made.sizes().size() > 3 ||
        (file + item.name).find(':') != std::string::npos) {
      left_out.push_back(item.name);
      continue;
    }
    attributes[made.sizes().vec()] +=
        concat("      <Attribute Name=\"", xml_escaped(item.name),
               "\" AttributeType=\"Scalar\" Center=\"Node\">\n        <DataItem Format=\"HDF\" ",
               number_type(made.dtype()), " Dimensions=\"", spaced(made.sizes().vec()), "\">",
               xml_escaped(file + ":/" + item.name), "</DataItem>\n      </Attribute>\n");
  }
  if (!left_out.empty()) {
    std::cerr << concat(
        "kindling: the XDMF file leaves out ", left_out.size(), " of the tensors, such as ",
        in_quotes(left_out[0]),
        ": it shows dense real ones of 1 to 3 dimensions, with no ':' in their path\n");
  }
  std::string text =
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n  <Domain>\n";
  for (const auto& [sizes, listed] : attributes) text += grid_text(sizes, listed);
  return text + "  </Domain>\n</Xdmf>\n";
}

}  // namespace kindling::app
