// Writes and reads the groups, datasets and attributes of Kindling's format.

#include "hdf5/format.hpp"

#include <set>

#include "base/fail.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/dataset.hpp"
#include "hdf5/links.hpp"
#include "hdf5/types.hpp"
#include "job/digest.hpp"

namespace kindling::detail {

using h5::check;
using h5::Handle;

namespace {

Handle untimed(hid_t list_class) {
  Handle creation = h5::properties(list_class);
  check(H5Pset_obj_track_times(creation, false), "turn times off");
  return creation;
}

void create_parents(hid_t root, const std::string& name) {
  for (auto slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
    const std::string parent = name.substr(0, slash);
    if (H5Lexists(root, parent.c_str(), H5P_DEFAULT) > 0) continue;
    const Handle group(
        H5Gcreate2(root, parent.c_str(), H5P_DEFAULT, untimed(H5P_GROUP_CREATE), H5P_DEFAULT),
        "create the group " + in_quotes(parent));
  }
}

void create_group(hid_t root, const SparseGroup& group) {
  create_parents(root, group.name + '/');
  const Handle handle(H5Gopen2(root, group.name.c_str(), H5P_DEFAULT),
                      "open " + in_quotes(group.name));
  h5::set_text(handle, "layout", std::string(name(group.layout)));
  h5::set_text(handle, "dtype", std::string(name(group.dtype)));
  h5::set_integers(handle, "size", {group.sizes.size()}, group.sizes.data());
  if (group.recipe) h5::set_text(handle, "recipe", *group.recipe);
}

void create_dataset(hid_t root, const Entry& entry, const Storing& storing) {
  const Handle type = h5::type_of(entry.dtype);
  const Handle creation = untimed(H5P_DATASET_CREATE);
  if (storing.as_fill_value) {
    const RawElement value = entry.constant().value().value;
    check(H5Pset_fill_value(creation, type, &value), "set a fill value");
  } else if (entry.bytes() > 0 && storing.compression == 0) {
    check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER), "set a layout");
    check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY), "set a layout");
  }
  if (!storing.chunk.empty()) {
    check(H5Pset_chunk(creation, static_cast<int>(storing.chunk.size()),
                       h5::dimensions(storing.chunk).data()),
          "set a chunk shape");
  }
  if (storing.compression > 0) {
    check(H5Pset_shuffle(creation), "set up compression");
    check(H5Pset_deflate(creation, storing.compression), "set up compression");
  }
  create_parents(root, entry.name);
  const Handle dataset(H5Dcreate2(root, entry.name.c_str(), type, h5::space_of(entry.sizes),
                                  H5P_DEFAULT, creation, H5P_DEFAULT),
                       "create " + in_quotes(entry.name));
  h5::set_text(dataset, "dtype", std::string(name(entry.dtype)));
  if (entry.recipe) h5::set_text(dataset, "recipe", entry.recipe->to_json());
  h5::set_fixed_text(dataset, "digest", digest_placeholder);
  h5::set_text(dataset, "digest_kind", digest_kind);
}

Handle open_object(hid_t root, const std::string& name) {
  return {H5Oopen(root, name.c_str(), H5P_DEFAULT), "open " + in_quotes(name)};
}

void describe_object(hid_t root, const Description& description) {
  const Handle object = open_object(root, description.name);
  for (const auto& [name, value] : description.attributes)
    h5::set_attribute(object, name.c_str(), value);
  for (const std::string& alias : description.aliases) {
    create_parents(root, alias);
    check(H5Lcreate_hard(object, ".", root, alias.c_str(), H5P_DEFAULT, H5P_DEFAULT),
          "create " + in_quotes(alias));
  }
}

/// Attributes are written once, at the start, so a resumed job could not change them.
void require_description(hid_t file, const Description& wanted) {
  const Handle object = open_object(file, wanted.name);
  Description found{wanted.name, {}, {}};
  for (const std::string& name : h5::attribute_names(object)) {
    if (is_format_attribute(name) || name == "layout" || name == "size") continue;
    // One that someone has added to a finished file is in nobody's way.
    if (!wanted.attributes.contains(name) && h5::text(object, "digest") != digest_placeholder)
      continue;
    if (const auto value = h5::attribute(object, name.c_str())) found.attributes[name] = *value;
  }
  for (const std::string& alias : wanted.aliases) {
    if (H5Lexists(file, alias.c_str(), H5P_DEFAULT) > 0 &&
        identity_of(open_object(file, alias)) == identity_of(object))
      found.aliases.push_back(alias);
  }
  if (text_of(found) != text_of(wanted))
    throw Error(
        concat(in_quotes(wanted.name), " has other attributes, another grid or other aliases"));
}

}  // namespace

Handle open_known_format(const std::string& path) {
  Handle file = h5::open_to_read(path);
  const auto version = h5::integers(file, "kindling_format");
  if (version && !version->empty() && (*version)[0] > format_version) {
    fail(path, "its format is version ", (*version)[0], ", and this Kindling reads up to ",
         format_version);
  }
  return file;
}

void create_tensors(hid_t root, const Contents& contents, const Geometry& geometry) {
  for (const SparseGroup& group : contents.groups) create_group(root, group);
  for (const Entry& entry : contents.entries)
    create_dataset(root, entry, geometry.storing_of(entry));
  for (const Description& description : contents.descriptions) describe_object(root, description);
}

void record_digests(hid_t root, const Contents& contents,
                    const std::vector<std::uint64_t>& digests) {
  for (std::size_t e = 0; e < digests.size(); ++e) {
    h5::set_fixed_text(open_object(root, contents.entries[e].name), "digest", hex_text(digests[e]));
  }
}

void require_same_tensors(hid_t file, const Contents& contents) {
  if (!h5::integers(file, "kindling_format")) throw Error("Kindling did not write it");
  const auto same_recipe = [&](const std::string& name, const std::string& recipe) {
    const hid_t object = H5Oopen(file, name.c_str(), H5P_DEFAULT);
    if (object < 0) throw Error("it holds other tensors: there is no " + in_quotes(name));
    const std::string found = h5::text(Handle(object, "open"), "recipe").value_or("none");
    if (found != recipe)
      throw Error(
          concat("it holds other tensors: ", in_quotes(name), " is ", found, ", not ", recipe));
  };
  for (const SparseGroup& group : contents.groups) same_recipe(group.name, group.recipe.value());
  for (const Entry& entry : contents.entries)
    same_recipe(entry.name, entry.recipe.value().to_json());
  std::size_t datasets = contents.entries.size();
  std::set<std::string_view> described;
  for (const Description& description : contents.descriptions) {
    require_description(file, description);
    datasets += description.aliases.size();
    described.insert(description.name);
  }
  for (const Entry& entry : contents.entries) {
    if (!described.contains(entry.name)) require_description(file, {entry.name, {}, {}});
  }
  if (list_datasets(file).numeric.size() != datasets)
    throw Error("it holds other tensors besides these");
}

std::optional<std::vector<std::uint64_t>> recorded_digests(hid_t file, const Contents& contents) {
  std::vector<std::uint64_t> digests;
  for (const Entry& entry : contents.entries) {
    const auto digest = parse_hex(h5::text(Dataset(file, entry.name).id(), "digest").value_or(""));
    if (!digest) return std::nullopt;
    digests.push_back(*digest);
  }
  return digests;
}

}  // namespace kindling::detail
