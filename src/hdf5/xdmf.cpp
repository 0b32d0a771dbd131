// Describes a file's datasets as XDMF: a uniform grid for each shape, with them as point data.

#include "hdf5/xdmf.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "hdf5/dataset.hpp"
#include "hdf5/format.hpp"
#include "hdf5/listing.hpp"
#include "hdf5/side_file.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail {
namespace {

/// Readers split "FILE:/DATASET" at any ':' or '|', trim it, and crash on other bytes than these.
bool suits_readers(std::string_view name) {
  return trimmed(name) == name && std::ranges::all_of(name, [](char letter) {
           return letter >= ' ' && letter <= '~' && letter != ':' && letter != '|';
         });
}

/// Readers have no unsigned type of 64 bits, so the signed one has to do.
bool fits_in_int64(const Dataset& dataset) {
  if (dataset.is_unwritten()) return dataset.fill_value().words[0] <= INT64_MAX;
  const Slabs slabs = dataset.slabs(1 << 20);
  std::vector<std::int64_t> values;
  for (std::int64_t i = 0; i < slabs.count(); ++i) {
    for (const Box& box : slabs.slab(i)) {
      values.resize(product(box.extent));
      dataset.read(box, values.data());
      if (std::ranges::min(values) < 0) return false;
    }
  }
  return true;
}

std::optional<std::string> reason_to_leave_out(const Dataset& dataset) {
  const H5T_class_t kind = H5Tget_class(h5::Handle(H5Dget_type(dataset.id()), "read a type"));
  if (kind != H5T_FLOAT && kind != H5T_INTEGER && dataset.dtype() != bool_)
    return "XDMF has only real numbers";
  if (dataset.sizes().empty() || dataset.sizes().size() > 3) return "a grid has 1 to 3 dimensions";
  if (product(dataset.sizes()) == 0) return "there are no elements";
  if (dataset.dtype() != uint64) return std::nullopt;
  if (auto lack = dataset.missing_filter()) return lack;
  return fits_in_int64(dataset) ? std::nullopt
                                : std::optional<std::string>("XDMF has no integers from 2^63 on");
}

/// A grid has at least two dimensions, and its data must have the same.
std::vector<std::int64_t> grid_sizes(const Dataset& dataset) {
  std::vector<std::int64_t> sizes = dataset.sizes().vec();
  if (sizes.size() == 1) sizes.insert(sizes.begin(), 1);
  return sizes;
}

std::string spaced(const std::vector<std::int64_t>& numbers) {
  std::string text;
  for (const std::int64_t number : numbers) text += concat(text.empty() ? "" : " ", number);
  return text;
}

const char* number_type(DType dtype) {
  if (is_floating_point(dtype)) return "Float";
  if (element_size(dtype) == 1) return dtype == uint8 ? "UChar" : "Char";
  return is_unsigned(dtype) && dtype != uint64 ? "UInt" : "Int";
}

std::string attribute_element(const std::string& file, const std::string& name,
                              const Dataset& dataset) {
  // HDF5 widens 16-bit floats as the reader asks for four bytes.
  const std::int64_t bytes = std::max<std::int64_t>(element_size(dataset.dtype()),
                                                    is_floating_point(dataset.dtype()) ? 4 : 1);
  return concat(R"(      <Attribute Name=")", markup_escaped(name),
                R"(" AttributeType="Scalar" Center="Node">)", '\n',
                R"(        <DataItem Format="HDF" NumberType=")", number_type(dataset.dtype()),
                R"(" Precision=")", bytes, R"(" Dimensions=")", spaced(grid_sizes(dataset)), "\">",
                markup_escaped(file + ":/" + name), "</DataItem>\n", "      </Attribute>\n");
}

std::string grid_element(const std::vector<std::int64_t>& sizes, const std::string& attributes) {
  const auto each_axis = [&](std::int64_t value) {
    return concat(R"(        <DataItem Format="XML" NumberType="Float" Dimensions=")", sizes.size(),
                  "\">", spaced(std::vector(sizes.size(), value)), "</DataItem>\n");
  };
  return concat(R"(    <Grid Name=")", spaced(sizes), R"(" GridType="Uniform">)", '\n',
                R"(      <Topology TopologyType=")", sizes.size(), R"(DCoRectMesh" Dimensions=")",
                spaced(sizes), "\"/>\n", R"(      <Geometry GeometryType="ORIGIN_DXDY)",
                sizes.size() == 3 ? "DZ" : "", "\">\n", each_axis(0), each_axis(1),
                "      </Geometry>\n", attributes, "    </Grid>\n");
}

std::string xdmf_text(const std::string& path, std::vector<hdf5::XdmfReport::LeftOut>& left_out) {
  const h5::Handle file = open_known_format(path);
  const std::string file_name = std::filesystem::path(path).filename();
  const Listing listing = list_datasets(file);
  for (const std::string& name : listing.links)
    left_out.push_back({name, "viewers do not follow links"});
  for (const std::string& name : listing.other_datasets)
    left_out.push_back({name, "XDMF has only real numbers"});
  for (const std::string& name : listing.sparse_groups)
    left_out.push_back({name, "XDMF has no sparse tensors"});
  const std::set<std::string> sparse(listing.sparse_groups.begin(), listing.sparse_groups.end());
  std::map<std::vector<std::int64_t>, std::string> attributes;
  for (const std::string& name : listing.numeric) {
    if (sparse.contains(name.substr(0, name.rfind('/')))) continue;
    const Dataset dataset(file, name);
    if (!suits_readers(file_name) || !suits_readers(name)) {
      left_out.push_back(
          {name, concat("viewers need a ", suits_readers(file_name) ? "" : "file ",
                        "name in printable ASCII, without ':', '|' or spaces at its ends")});
    } else if (const auto reason = reason_to_leave_out(dataset)) {
      left_out.push_back({name, *reason});
    } else {
      attributes[grid_sizes(dataset)] += attribute_element(file_name, name, dataset);
    }
  }
  std::string text =
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n  <Domain>\n";
  for (const auto& [sizes, listed] : attributes) text += grid_element(sizes, listed);
  return text + "  </Domain>\n</Xdmf>\n";
}

}  // namespace

std::string xdmf_path(const std::string& path) {
  return std::filesystem::path(path).replace_extension(".xdmf");
}

}  // namespace kindling::detail

namespace kindling::hdf5 {

XdmfReport write_xdmf(const std::string& path) {
  const detail::h5::Quiet quiet;
  XdmfReport report{detail::xdmf_path(path), {}};
  const std::string text = detail::xdmf_text(path, report.left_out);
  detail::require_safe_to_write("write_xdmf", report.path, {path});
  detail::write_text_file(report.path, text);
  return report;
}

}  // namespace kindling::hdf5
