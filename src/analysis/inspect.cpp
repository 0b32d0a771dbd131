// Chooses a file's datasets, and gathers what there is to say of each.

#include "analysis/inspect.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "base/names.hpp"
#include "distributed/same_file.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/format.hpp"
#include "hdf5/listing.hpp"

namespace kindling::detail {
namespace {

/// The dataset of that name, or those in the group of that name.
std::vector<std::string> chosen_datasets(const Listing& listing, std::string wanted) {
  wanted.erase(0, wanted.find_first_not_of('/'));
  if (wanted.ends_with('/')) wanted.pop_back();
  std::vector<std::string> names;
  for (const std::string& name : listing.numeric) {
    if (wanted.empty() || name == wanted || name.starts_with(wanted + '/')) names.push_back(name);
  }
  if (!names.empty() || wanted.empty()) return names;
  throw Error(
      unknown_name("numeric dataset", wanted,
                   std::vector<std::string_view>(listing.numeric.begin(), listing.numeric.end())));
}

void note_others(hid_t file, const Listing& listing, InspectedFile& inspected) {
  for (const std::string& name : listing.sparse_groups) {
    const h5::Handle group(H5Oopen(file, name.c_str(), H5P_DEFAULT), "open a group");
    inspected.others.emplace_back(name,
                                  concat(h5::text(group, "layout").value_or(""), " tensor of size ",
                                         h5::integers(group, "size").value_or(Shape())));
  }
  for (const std::string& name : listing.other_datasets)
    inspected.others.emplace_back(name, "not numeric");
}

/// For each bin, if the recipe has a distribution.
std::vector<double> expected_counts(const Recipe& recipe, const Statistics& statistics) {
  const std::vector<double>& edges = statistics.edges;
  if (edges.empty() || edges.front() == edges.back()) return {};
  std::vector<double> counts;
  for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
    const auto fraction =
        recipe.plan().source->fraction_in({edges[bin], edges[bin + 1], bin + 2 == edges.size()});
    if (!fraction || !std::isfinite(*fraction)) return {};
    counts.push_back(*fraction * static_cast<double>(statistics.finite));
  }
  return counts;
}

void add_details(const InspectRequest& request, const Dataset& dataset, bool is_plotted,
                 Inspection& found) {
  found.recipe = h5::text(dataset.id(), "recipe");
  found.digest = h5::text(dataset.id(), "digest");
  try {
    if (found.recipe)
      found.expected = expected_counts(Recipe::from_json(*found.recipe), found.statistics);
  } catch (const Error&) {
    found.expected.clear();  // another program's attribute of the same name
  }
  const Slice slice = parse_slice(request.slice.value_or(""), dataset.sizes());
  if (request.slice)
    found.slice = located(request.slice_term,
                          [&] { return read_slice(dataset, slice, request.lists_slice); });
  if (is_plotted) found.heat_map = read_heat_map(dataset, slice, request.slice.has_value());
}

}  // namespace

InspectedFile inspect_file(const InspectRequest& request, const Team& team) {
  const h5::Quiet quiet;
  h5::Handle file;
  InspectedFile inspected{request.path};
  std::vector<std::string> names;
  team.agree([&] { file = open_known_format(request.path); });
  require_equal_files(request.path, team);
  team.agree([&] {
    const Listing listing = list_datasets(file);
    names = chosen_datasets(listing, request.within);
    if (request.within.empty()) note_others(file, listing, inspected);
    if (!request.slice) return;
    if (names.size() != 1)
      fail(request.slice_term, "needs one tensor, and there are ", names.size(),
           "; name it after the file");
    located(request.slice_term,
            [&] { parse_slice(*request.slice, Dataset(file, names[0]).sizes()); });
  });
  for (std::size_t n = 0; n < names.size(); ++n) {
    std::optional<Dataset> dataset;
    team.agree([&] { dataset.emplace(file, names[n]); });
    const Dataset& open = dataset.value();
    Inspection found{names[n], open.sizes(), open.dtype(),
                     statistics_of(open, team, static_cast<std::int64_t>(n))};
    team.on_first([&] {
      add_details(request, open, request.with_heat_maps && n < most_plotted, found);
      inspected.unfinished |= found.digest == digest_placeholder;
      inspected.datasets.push_back(std::move(found));
    });
  }
  return inspected;
}

}  // namespace kindling::detail
