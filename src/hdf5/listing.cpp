// Walks a file's links, and sorts what they lead to.

#include "hdf5/listing.hpp"

#include "base/names.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/types.hpp"

namespace kindling::detail {
namespace {

std::vector<std::string> hard_links(hid_t group) {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t* link, void* all) -> herr_t {
    if (link->type == H5L_TYPE_HARD)
      static_cast<std::vector<std::string>*>(all)->emplace_back(name);
    return 0;
  };
  if (H5Lvisit(group, H5_INDEX_NAME, H5_ITER_INC, collect, &names) < 0) {
    throw Error("the file is damaged: " + h5::last_cause());
  }
  return names;
}

}  // namespace

Listing list_datasets(hid_t group) {
  Listing listing;
  for (const std::string& name : hard_links(group)) {
    const h5::Handle object(H5Oopen(group, name.c_str(), H5P_DEFAULT), "open " + in_quotes(name));
    if (H5Iget_type(object) == H5I_DATASET) {
      (h5::numeric_dtype(object) ? listing.numeric : listing.other_datasets).push_back(name);
    } else if (h5::text(object, "layout").value_or("").starts_with("sparse_")) {
      listing.sparse_groups.push_back(name);
    }
  }
  return listing;
}

}  // namespace kindling::detail
