#include <iostream>

#include "app/commands.hpp"
#include "app/inspection.hpp"
#include "core/element.hpp"
#include "core/print.hpp"
#include "core/strides.hpp"
#include "io/entries.hpp"
#include "io/posix_file.hpp"

namespace kindling::app {
namespace {

using detail::Dataset;
namespace h5 = detail::h5;

/// A box, and which of its dimensions were given as ranges and so remain.
struct Slice {
  Box box;
  Shape kept;

  std::string text() const {
    std::string joined;
    for (std::size_t d = 0; d < box.offset.size(); ++d) {
      const bool is_range = std::find(kept.begin(), kept.end(), d) != kept.end();
      joined += concat(d == 0 ? "" : ",", box.offset[d],
                       is_range ? concat(':', box.offset[d] + box.extent[d]) : "");
    }
    return joined;
  }
};

/// As in Python, but without steps.
Slice parse_slice(const std::string& text, const Shape& sizes) {
  const auto parts = text.empty() ? std::vector<std::string>() : split(text, ",");
  if (parts.size() > sizes.size())
    throw Error(concat(in_quotes(text), " has more dimensions than size ", sizes));
  Slice slice{{Shape::filled(sizes.size(), 0), sizes}, {}};
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    const auto ends = split(d < parts.size() ? parts[d] : ":", ":");
    if (ends.size() > 2)
      throw Error(concat("expected START:END without a step, got ", in_quotes(parts[d])));
    const auto place = [&](const std::string& end, std::int64_t usual) {
      const std::int64_t given = end.empty() && ends.size() == 2 ? usual : parse_integer(end);
      return given < 0 ? given + sizes[d] : given;
    };
    const std::int64_t start = place(ends[0], 0);
    if (start < 0 || (start >= sizes[d] && (sizes[d] > 0 || ends.size() == 1)))
      throw Error(concat(in_quotes(parts[d]), " starts outside dimension ", d, " of size ", sizes));
    slice.box.offset[d] = std::min(start, sizes[d]);
    slice.box.extent[d] =
        ends.size() == 1 ? 1
                         : std::clamp(place(ends[1], sizes[d]), slice.box.offset[d], sizes[d]) -
                               slice.box.offset[d];
    if (ends.size() == 2) slice.kept.push_back(static_cast<std::int64_t>(d));
  }
  return slice;
}

SliceValues read_slice(const Dataset& dataset, const Slice& slice, bool all_values) {
  constexpr std::int64_t most_listed = 1'000'000;
  Shape sizes;
  for (const std::int64_t d : slice.kept) sizes.push_back(slice.box.extent[d]);
  SliceValues found{slice.text(), sizes,
                    detail::print_values(sizes, dataset.dtype(), [&](const Shape& within) {
                      Shape index = slice.box.offset;
                      for (std::size_t k = 0; k < within.size(); ++k)
                        index[slice.kept[k]] += within[k];
                      return dataset.read_one(index);
                    })};
  if (!all_values) return found;
  if (detail::product(sizes) > most_listed)
    fail("--slice", "JSON lists ", most_listed, " elements at most, and size ", sizes, " has more");
  const std::int64_t width = element_size(dataset.dtype());
  std::vector<std::byte> bytes(detail::product(sizes) * width);
  dataset.read(slice.box, bytes.data());
  for (std::size_t at = 0; at < bytes.size(); at += width)
    found.values.push_back(detail::load_scalar(dataset.dtype(), &bytes[at]));
  return found;
}

/// Of the slice's last two ranges, at the start of any others.
HeatMap read_heat_map(const Dataset& dataset, Slice slice, bool is_chosen) {
  const std::int64_t most = is_chosen ? 96 : 32;
  if (detail::product(slice.box.extent) == 0) return {};
  Shape plane;
  for (std::size_t k = 0; k < slice.kept.size(); ++k) {
    if (k + 2 >= slice.kept.size()) plane.push_back(slice.kept[k]);
  }
  slice.kept = plane;
  Shape shown = Shape::filled(2 - plane.size(), 1);
  for (const std::int64_t d : plane) {
    if (!is_chosen) slice.box.extent[d] = std::min(slice.box.extent[d], most);
    shown.push_back(std::min(slice.box.extent[d], most));
  }
  HeatMap map{slice.text(), shown[0], shown[1]};
  for (std::int64_t cell = 0; cell < map.rows * map.columns; ++cell) {
    const Shape place = detail::unravel(cell, shown);
    Shape index = slice.box.offset;
    for (std::size_t k = 0; k < plane.size(); ++k) {
      const std::size_t axis = k + 2 - plane.size();
      index[plane[k]] += detail::share_start(slice.box.extent[plane[k]], shown[axis], place[axis]);
    }
    map.values.push_back(dataset.read_one(index).to<std::complex<double>>().real());
  }
  return map;
}

/// The dataset of that name, or those in the group of that name.
std::vector<std::string> chosen_datasets(const detail::Listing& listing, std::string wanted) {
  wanted.erase(0, wanted.find_first_not_of('/'));
  if (wanted.ends_with('/')) wanted.pop_back();
  std::vector<std::string> names;
  for (const std::string& name : listing.numeric) {
    if (wanted.empty() || name == wanted || name.starts_with(wanted + '/')) names.push_back(name);
  }
  if (!names.empty() || wanted.empty()) return names;
  throw Error(detail::unknown_name(
      "numeric dataset", wanted,
      std::vector<std::string_view>(listing.numeric.begin(), listing.numeric.end())));
}

void note_others(hid_t file, const detail::Listing& listing, InspectedFile& inspected) {
  for (const std::string& name : listing.sparse_groups) {
    const h5::Handle group(H5Oopen(file, name.c_str(), H5P_DEFAULT), "open a group");
    inspected.others.emplace_back(name,
                                  concat(h5::text(group, "layout").value_or(""), " tensor of size ",
                                         h5::integers(group, "size").value_or(Shape())));
  }
  for (const std::string& name : listing.other_datasets)
    inspected.others.emplace_back(name, "not numeric");
}

void add_details(const Command& command, const Dataset& dataset, bool is_plotted,
                 Inspection& found) {
  found.recipe = h5::text(dataset.id(), "recipe");
  found.digest = h5::text(dataset.id(), "digest");
  try {
    if (found.recipe)
      found.expected = expected_shares(Recipe::from_json(*found.recipe), found.statistics.edges);
  } catch (const Error&) {
    found.expected.clear();  // another program's attribute of the same name
  }
  for (double& share : found.expected) share *= static_cast<double>(found.statistics.finite);
  const Slice slice = parse_slice(command.flags.text("slice").value_or(""), dataset.sizes());
  if (command.has("slice")) found.slice = read_slice(dataset, slice, command.has("json"));
  if (is_plotted) found.heat_map = read_heat_map(dataset, slice, command.has("slice"));
}

}  // namespace

ExitStatus run_inspect(const Command& command, Process& process) {
  const detail::Team& team = process.team();
  const h5::Quiet quiet;
  h5::Handle file;
  InspectedFile inspected;
  std::vector<std::string> names;
  const auto plot = command.flags.text("plot");
  team.agree([&] {
    if (command.operands.empty() || command.operands.size() > 2)
      fail("inspect", "expected a file, and perhaps a tensor in it");
    inspected.path = command.operands[0];
    std::string wanted = command.operands.size() == 2 ? command.operands[1] : "";
    if (const auto colon = inspected.path.find(":/");
        colon != std::string::npos && wanted.empty() && !detail::path_exists(inspected.path)) {
      wanted = inspected.path.substr(colon + 1);
      inspected.path.resize(colon);
    }
    file = detail::open_known_format(inspected.path);
    const detail::Listing listing = detail::list_datasets(file);
    names = chosen_datasets(listing, wanted);
    if (wanted.empty()) note_others(file, listing, inspected);
    if (command.has("slice") && names.size() != 1)
      fail("--slice", "needs one tensor, and there are ", names.size(), "; name it after the file");
    command.flags.read("slice", [&](const std::string& text) {
      return parse_slice(text, Dataset(file, names[0]).sizes());
    });
    if (plot && team.is_first()) require_safe_to_write("--plot", *plot, {inspected.path});
    if (plot && !detail::plain_name(*plot).ends_with(".svg"))
      fail("--plot", "draws SVG, so name the file .svg, not ", in_quotes(*plot));
  });
  for (std::size_t n = 0; n < names.size(); ++n) {
    std::optional<Dataset> dataset;
    team.agree([&] { dataset.emplace(file, names[n]); });
    const Dataset& open = dataset.value();
    Inspection found{names[n], open.sizes(), open.dtype(),
                     detail::statistics_of(open, team, static_cast<std::int64_t>(n))};
    team.on_first([&] {
      add_details(command, open, plot && n < most_plotted, found);
      inspected.unfinished |= found.digest == detail::digest_placeholder;
      inspected.datasets.push_back(std::move(found));
    });
  }
  team.on_first([&] {
    if (inspected.unfinished)
      std::cerr
          << "kindling: the file is unfinished, and what has not been written reads as zeros\n";
    std::cout << (command.has("json") ? inspection_json(inspected)
                                      : inspection_text(inspected, names.size() == 1));
    if (plot) detail::write_text_file(*plot, inspection_svg(inspected));
  });
  return ExitStatus::done;
}

}  // namespace kindling::app
