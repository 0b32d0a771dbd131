// Walks a file's links, and sorts what they lead to.

#include "hdf5/listing.hpp"

#include "core/text.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/types.hpp"

namespace kindling::detail {
namespace {

struct Link {
  std::string name;
  bool is_hard;
};

std::vector<Link> links_below(hid_t group) {
  std::vector<Link> links;
  const auto collect = [](hid_t, const char* name, const H5L_info_t* link, void* all) -> herr_t {
    static_cast<std::vector<Link>*>(all)->push_back({name, link->type == H5L_TYPE_HARD});
    return 0;
  };
  if (H5Lvisit(group, H5_INDEX_NAME, H5_ITER_INC, collect, &links) < 0) {
    throw Error("the file is damaged: " + h5::last_cause());
  }
  return links;
}

}  // namespace

void Listing::add(hid_t object, const std::string& name) {
  if (H5Iget_type(object) == H5I_DATASET) {
    (h5::numeric_dtype(object) ? numeric : other_datasets).push_back(name);
  } else if (h5::text(object, "layout").value_or("").starts_with("sparse_")) {
    sparse_groups.push_back(name);
  }
}

Listing list_datasets(hid_t group) {
  Listing listing;
  for (const auto& [name, is_hard] : links_below(group)) {
    if (is_hard) {
      listing.add(h5::Handle(H5Oopen(group, name.c_str(), H5P_DEFAULT), "open " + in_quotes(name)),
                  name);
    } else {
      listing.links.push_back(name);
    }
  }
  return listing;
}

}  // namespace kindling::detail
