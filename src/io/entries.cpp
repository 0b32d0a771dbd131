#include "io/entries.hpp"

#include "core/copy.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/strides.hpp"
#include "core/tensor_impl.hpp"
#include "factories/materialize.hpp"
#include "io/dataset.hpp"
#include "io/digest.hpp"
#include "random/scalar_transforms.hpp"

namespace kindling::detail {
namespace {

using h5::check;
using h5::Handle;

constexpr std::size_t longest_name = 1024;
constexpr std::int64_t most_levels = 32;

Entry whole_tensor(std::string name, std::size_t item, const Tensor& tensor, const Team& team) {
  if (tensor.device().is_meta()) fail(name, "a meta tensor has no values to write");
  Entry entry{std::move(name), item, tensor.sizes(), tensor.dtype()};
  if (team.is_first()) entry.local = tensor.detach();
  entry.box = {Shape::filled(tensor.dim(), 0), tensor.sizes()};
  return entry;
}

void add_recipe(Contents& contents, const std::string& name, std::size_t item,
                const Recipe& whole) {
  if (whole.layout() == strided) {
    contents.entries.push_back({name, item, whole.sizes(), whole.dtype(), whole});
    return;
  }
  contents.groups.push_back({name, whole.sizes(), whole.dtype(), whole.layout(), whole.to_json()});
  const auto sizes = part_sizes(name, whole.layout(), whole.sizes(), 0);
  for (std::size_t p = 0; p < sizes.size(); ++p) {
    add_recipe(contents, concat(name, '/', part_names(whole.layout())[p]), item,
               recipe::zeros(sizes[p], {.dtype = p + 1 == sizes.size() ? whole.dtype() : int64}));
  }
}

void add_tensor(Contents& contents, const std::string& name, std::size_t item, const Tensor& tensor,
                const Team& team) {
  if (tensor.layout() == strided)
    return contents.entries.push_back(whole_tensor(name, item, tensor, team));
  contents.groups.push_back({name, tensor.sizes(), tensor.dtype(), tensor.layout(), ""});
  for (std::size_t p = 0; p < tensor.impl().parts.size(); ++p) {
    add_tensor(contents, concat(name, '/', part_names(tensor.layout())[p]), item,
               tensor.impl().parts[p], team);
  }
}

void add_distributed(Contents& contents, const std::string& name, std::size_t item,
                     const DistributedTensor& tensor, const Team& team) {
  require_strided(name, tensor.local());
  check_box(name, tensor.sizes(), {tensor.box().offset, tensor.box().extent});
  Entry entry = whole_tensor(name, item, tensor.local(), team);
  if (!tensor.sizes().empty()) entry.local = tensor.local().detach();
  entry.sizes = tensor.sizes();
  entry.box = tensor.box();
  contents.entries.push_back(entry);
}

/// A sum over the box of products of one random number a dimension. Like a volume it adds up over
/// disjoint boxes, but unlike a volume it tells a gap and an overlap from an exact cover.
std::uint64_t random_volume(const Box& box) {
  std::uint64_t volume = 1;
  for (std::size_t d = 0; d < box.extent.size(); ++d) {
    const auto level = [d](std::int64_t at) { return scalar::lane_state({d, scalar::golden}, at); };
    volume *= level(box.offset[d] + box.extent[d]) - level(box.offset[d]);
  }
  return volume;
}

void require_exact_cover(const Entry& entry, const Team& team) {
  std::uint64_t volumes[2] = {};
  if (entry.local.defined()) {
    volumes[0] = random_volume(entry.box);
    volumes[1] = product(entry.box.extent);
  }
  team.add_up(volumes);
  if (volumes[0] != random_volume({Shape::filled(entry.sizes.size(), 0), entry.sizes}) ||
      volumes[1] != static_cast<std::uint64_t>(product(entry.sizes))) {
    fail(entry.name, "the ranks' boxes must cover size ", entry.sizes,
         " exactly once; leave out halos");
  }
}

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

}  // namespace

std::int64_t Entry::bytes() const { return product(sizes) * element_size(dtype); }

std::int64_t logical_bytes(const Contents& contents) {
  std::int64_t total = 0;
  for (const Entry& entry : contents.entries) {
    if (__builtin_add_overflow(total, entry.bytes(), &total))
      throw Error("the tensors come to more than 2^63 bytes");
  }
  return total;
}

std::string checked_name(std::string_view name) {
  const std::string path(name.substr(std::min(name.find_first_not_of('/'), name.size())));
  const std::string wrapped = '/' + path + '/';
  const auto has = [&](std::string_view part) { return wrapped.find(part) != std::string::npos; };
  const bool has_control =
      std::any_of(path.begin(), path.end(), [](unsigned char c) { return c < 0x20 || c == 0x7f; });
  if (has("//") || has("/./") || has("/../") || has_control) {
    throw Error(concat("the name ", in_quotes(name),
                       " has a control character, or a part that is empty, '.' or '..'"));
  }
  if (path.size() > longest_name || std::count(path.begin(), path.end(), '/') >= most_levels) {
    throw Error(concat("the name ", in_quotes(name), " has more than ", longest_name, " bytes or ",
                       most_levels, " levels"));
  }
  return path;
}

void NameRegister::add(const std::string& name) {
  const auto clash = [&](const std::string& other) {
    if (other == name) throw Error(concat("two tensors are named ", in_quotes(name)));
    throw Error(concat("the names ", in_quotes(other), " and ", in_quotes(name),
                       " clash: a tensor cannot also be a group"));
  };
  for (auto slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
    const auto group = user_of_.try_emplace(name.substr(0, slash), name).first;
    if (group->first == group->second) clash(group->second);
  }
  if (const auto [place, is_new] = user_of_.try_emplace(name, name); !is_new) clash(place->second);
}

Contents contents_of(const std::vector<hdf5::Item>& items, const Team& team) {
  Contents contents;
  std::string description;
  team.agree([&] {
    NameRegister names;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const std::string name = checked_name(items[i].name);
      names.add(name);
      if (const auto* recipe = std::get_if<Recipe>(&items[i].content)) {
        add_recipe(contents, name, i, *recipe);
      } else if (const auto* tensor = std::get_if<Tensor>(&items[i].content)) {
        add_tensor(contents, name, i, *tensor, team);
      } else {
        add_distributed(contents, name, i, std::get<DistributedTensor>(items[i].content), team);
      }
    }
    logical_bytes(contents);
    for (std::size_t e = 0; team.size() > 1 && e < contents.entries.size(); ++e) {
      const Entry& entry = contents.entries[e];
      description += concat(
          entry.name, ' ',
          entry.recipe ? entry.recipe->to_json() : concat(entry.dtype, ' ', entry.sizes), '\n');
    }
  });
  team.require_same("hdf5::write", "a tensor's name, shape or seed", description);
  for (const Entry& entry : contents.entries) {
    if (!entry.recipe) require_exact_cover(entry, team);
  }
  return contents;
}

void create_group(hid_t root, const SparseGroup& group) {
  create_parents(root, group.name + '/');
  const Handle handle(H5Gopen2(root, group.name.c_str(), H5P_DEFAULT),
                      "open " + in_quotes(group.name));
  h5::set_text(handle, "layout", std::string(name(group.layout)));
  h5::set_text(handle, "dtype", std::string(name(group.dtype)));
  h5::set_integers(handle, "size", {group.sizes.size()}, group.sizes.data());
  if (!group.recipe.empty()) h5::set_text(handle, "recipe", group.recipe);
}

void create_dataset(hid_t root, const Entry& entry, const Storing& storing) {
  const Handle type = h5::type_of(entry.dtype);
  const Handle creation = untimed(H5P_DATASET_CREATE);
  if (storing.as_fill_value) {
    check(H5Pset_fill_value(creation, type, &entry.recipe.value().plan().constant()->value),
          "set a fill value");
  } else if (entry.bytes() > 0 && storing.compression == 0) {
    check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) |
              H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY),
          "set a layout");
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

void record_digest(hid_t root, const Entry& entry, std::uint64_t digest) {
  const Handle dataset(H5Oopen(root, entry.name.c_str(), H5P_DEFAULT),
                       "open " + in_quotes(entry.name));
  h5::set_fixed_text(dataset, "digest", digest_text(digest));
}

std::uint64_t constant_digest(const Entry& entry) {
  return digest_constant(entry.recipe.value().plan().constant()->value, entry.dtype,
                         product(entry.sizes));
}

std::uint64_t write_local(hid_t root, const Entry& entry) {
  if (!entry.local.defined() || entry.local.numel() == 0) return 0;
  constexpr std::int64_t piece_bytes = std::int64_t{8} << 20;
  const auto dataset =
      root < 0 ? std::nullopt : std::optional<Dataset>(std::in_place, root, entry.name);
  const Tiling pieces = Tiling::boxes(
      entry.box.extent, fitting_tile(entry.box.extent, piece_bytes / element_size(entry.dtype)));
  std::uint64_t digest = 0;
  for (std::int64_t i = 0; i < pieces.count(); ++i) {
    Box piece = pieces.slab(i)[0];
    const Tensor values = on_host(alias(entry.local, piece));
    for (std::size_t d = 0; d < piece.offset.size(); ++d) piece.offset[d] += entry.box.offset[d];
    digest += digest_box(values.data_ptr(), entry.dtype, entry.sizes, piece);
    if (dataset) dataset->write(&piece, values.data_ptr());
  }
  return digest;
}

}  // namespace kindling::detail
