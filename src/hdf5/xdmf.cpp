// Describes a file's datasets as XDMF: uniform grids, with them as point data.

#include "hdf5/xdmf.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <regex>
#include <set>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/dataset.hpp"
#include "hdf5/format.hpp"
#include "hdf5/links.hpp"
#include "hdf5/listing.hpp"
#include "hdf5/side_file.hpp"

namespace kindling::detail {
namespace {

/// Whether XDMF readers can take this name. They split "FILE:/DATASET" at any ':' or '|', trim it,
/// and crash on some other bytes.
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

/// Its axes are in the dataset's order, which is XDMF's too: the last one is a viewer's x.
struct Grid {
  std::vector<std::int64_t> sizes;
  std::vector<double> origin;
  std::vector<double> spacing;

  bool operator<(const Grid& other) const {
    return std::tie(sizes, origin, spacing) < std::tie(other.sizes, other.origin, other.spacing);
  }
};

/// Another program's attribute of the same name may mean something else.
std::vector<double> grid_attribute(const Dataset& dataset, const char* name, double above) {
  const auto attribute = h5::attribute(dataset.id(), name).value_or(false);
  std::vector<double> values;
  if (const auto* reals = std::get_if<std::vector<double>>(&attribute)) values = *reals;
  if (const auto* integers = std::get_if<std::vector<std::int64_t>>(&attribute))
    values.assign(integers->begin(), integers->end());
  const auto is_usable = [&](double value) { return std::isfinite(value) && value > above; };
  if (!suits_grid(dataset.sizes(), values.size()) || !std::ranges::all_of(values, is_usable))
    values.clear();
  return values;
}

/// The grid leaves out the dimension of a vector's components, and has at least two axes.
Grid grid_of(const Dataset& dataset) {
  Grid grid{dataset.sizes().vec(), grid_attribute(dataset, "origin", -INFINITY),
            grid_attribute(dataset, "spacing", 0)};
  const std::size_t axes = std::max(grid.origin.size(), grid.spacing.size());
  if (suits_grid(dataset.sizes(), axes > 0 ? axes : 3)) grid.sizes.resize(axes > 0 ? axes : 3);
  grid.origin.resize(grid.sizes.size(), 0);
  grid.spacing.resize(grid.sizes.size(), 1);
  // On a grid of fewer than three axes, VTK's XDMF 2 reader expects vectors of two components.
  const std::size_t least = grid.sizes.size() < dataset.sizes().size() ? 3 : 2;
  while (grid.sizes.size() < least) {
    grid.sizes.insert(grid.sizes.begin(), 1);
    grid.origin.insert(grid.origin.begin(), 0);
    grid.spacing.insert(grid.spacing.begin(), 1);
  }
  return grid;
}

std::optional<std::string> reason_to_leave_out(const Dataset& dataset) {
  const H5T_class_t kind = H5Tget_class(h5::Handle(H5Dget_type(dataset.id()), "read a type"));
  if (kind != H5T_FLOAT && kind != H5T_INTEGER && dataset.dtype() != bool_)
    return "XDMF has only real numbers";
  if (dataset.sizes().empty() || grid_of(dataset).sizes.size() > 3)
    return "a grid has 1 to 3 dimensions, and perhaps a last of 3 for a vector";
  if (product(dataset.sizes()) == 0) return "there are no elements";
  if (dataset.dtype() != uint64) return std::nullopt;
  if (auto lack = dataset.missing_filter()) return lack;
  return fits_in_int64(dataset) ? std::nullopt
                                : std::optional<std::string>("XDMF has no integers from 2^63 on");
}

template <class Number>
std::string spaced(const std::vector<Number>& numbers) {
  std::string text;
  for (const Number number : numbers) {
    text += concat(text.empty() ? "" : " ", Scalar(number));
    if (text.ends_with(".0")) text.resize(text.size() - 2);
  }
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
  std::vector<std::int64_t> sizes = grid_of(dataset).sizes;
  const bool is_vector = product(sizes) < product(dataset.sizes());
  if (is_vector) sizes.push_back(3);
  return concat(R"(      <Attribute Name=")", markup_escaped(name), R"(" AttributeType=")",
                is_vector ? "Vector" : "Scalar", R"(" Center="Node">)", '\n',
                R"(        <DataItem Format="HDF" NumberType=")", number_type(dataset.dtype()),
                R"(" Precision=")", bytes, R"(" Dimensions=")", spaced(sizes), "\">",
                markup_escaped(file + ":/" + name), "</DataItem>\n", "      </Attribute>\n");
}

std::string grid_element(const Grid& grid, const std::string& name, const std::string& attributes) {
  const std::vector<std::int64_t>& sizes = grid.sizes;
  const auto each_axis = [&](const std::vector<double>& values) {
    const bool needs_doubles =
        std::ranges::any_of(values, [](double value) { return value != 0 && value != 1; });
    return concat(R"(        <DataItem Format="XML" NumberType="Float")",
                  needs_doubles ? R"( Precision="8")" : "", R"( Dimensions=")", sizes.size(), "\">",
                  spaced(values), "</DataItem>\n");
  };
  return concat(R"(    <Grid Name=")", name, R"(" GridType="Uniform">)", '\n',
                R"(      <Topology TopologyType=")", sizes.size(), R"(DCoRectMesh" Dimensions=")",
                spaced(sizes), "\"/>\n", R"(      <Geometry GeometryType="ORIGIN_DXDY)",
                sizes.size() == 3 ? "DZ" : "", "\">\n", each_axis(grid.origin),
                each_axis(grid.spacing), "      </Geometry>\n", attributes, "    </Grid>\n");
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
  // Finding the reason to leave a dataset out may read its values, so it is done once for all its
  // names.
  std::map<std::string, std::optional<std::string>> reasons;
  const auto reason_for = [&](const Dataset& dataset) {
    const auto [place, is_new] = reasons.try_emplace(identity_of(dataset.id()));
    if (is_new) place->second = reason_to_leave_out(dataset);
    return place->second;
  };
  std::map<Grid, std::string> attributes;
  for (const std::string& name : listing.numeric) {
    if (sparse.contains(name.substr(0, name.rfind('/')))) continue;
    const Dataset dataset(file, name);
    dataset.require_finished();
    dataset.require_parts();
    if (!suits_readers(file_name) || !suits_readers(name)) {
      left_out.push_back(
          {name, concat("viewers need a ", suits_readers(file_name) ? "" : "file ",
                        "name in printable ASCII, without ':', '|' or spaces at its ends")});
    } else if (const auto reason = reason_for(dataset)) {
      left_out.push_back({name, *reason});
    } else {
      attributes[grid_of(dataset)] += attribute_element(file_name, name, dataset);
    }
  }
  std::string text =
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n  <Domain>\n";
  std::map<std::string, int> uses;
  for (const auto& [grid, listed] : attributes) {
    const int use = ++uses[spaced(grid.sizes)];
    text +=
        grid_element(grid, spaced(grid.sizes) + (use > 1 ? concat(" (", use, ')') : ""), listed);
  }
  return text + "  </Domain>\n</Xdmf>\n";
}

/// Gives the name of the sidecar's HDF5 file as the XML spells it, or "" if it shows no dataset. It
/// gives nothing if the sidecar has a line that Kindling does not write.
std::optional<std::string> file_described_by(const std::string& sidecar) {
  static const std::regex own_line(
      R"(<\?xml version="1.0" encoding="UTF-8"\?>|<Xdmf Version="2.0">|  </?Domain>|</Xdmf>|)"
      R"(    <Grid Name="[0-9 ()]+" GridType="Uniform">|    </Grid>|      </(Geometry|Attribute)>|)"
      R"(      <Topology TopologyType="[23]DCoRectMesh" Dimensions="[0-9 ]+"/>|)"
      R"(      <Geometry GeometryType="ORIGIN_DXDY(DZ)?">)");
  std::ifstream file(sidecar);
  std::string described;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(R"(        <DataItem Format="HDF" NumberType=")")) {
      const std::size_t start = line.find('>') + 1;
      described = line.substr(start, line.find(":/") - start);
    } else if (!line.starts_with(R"(        <DataItem Format="XML" NumberType="Float")") &&
               !line.starts_with(R"(      <Attribute Name=")") &&
               (line.size() > 256 || !std::regex_match(line, own_line))) {
      return std::nullopt;
    }
  }
  return file.eof() ? std::optional(described) : std::nullopt;
}

std::string as_in_sidecar(const std::string& path) {
  return markup_escaped(std::filesystem::path(path).filename().string());
}

}  // namespace

std::string xdmf_path(const std::string& path) {
  return std::filesystem::path(path).replace_extension(".xdmf");
}

bool is_own_sidecar(const std::string& sidecar, const std::string& path) {
  const auto described = file_described_by(sidecar);
  return described && (described->empty() || *described == as_in_sidecar(path) ||
                       !path_exists(folder_of(sidecar) + '/' + *described));
}

void remove_sidecar(const std::string& path) {
  const std::string sidecar = xdmf_path(path);
  if (is_irregular(sidecar) || file_described_by(sidecar) != as_in_sidecar(path)) return;
  std::error_code failure;
  std::filesystem::remove(sidecar, failure);
  if (failure)
    fail<SystemError>(sidecar, "cannot remove this outdated sidecar: ", failure.message());
}

hdf5::XdmfReport write_sidecar(const std::string& path, bool force,
                               std::string_view force_spelling) {
  const h5::Quiet quiet;
  hdf5::XdmfReport report{xdmf_path(path), {}};
  const std::string text = xdmf_text(path, report.left_out);
  const auto is_own = [&](const std::string& sidecar) { return is_own_sidecar(sidecar, path); };
  require_safe_to_write("write_xdmf", report.path, {path}, {is_own, force, force_spelling});
  write_text_file(report.path, text);
  return report;
}

}  // namespace kindling::detail

namespace kindling::hdf5 {

XdmfReport write_xdmf(const std::string& path, const XdmfOptions& options) {
  return detail::write_sidecar(path, options.force, ".force = true");
}

}  // namespace kindling::hdf5
