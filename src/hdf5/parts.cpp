// Divides tensors among files, and names and removes those files.

#include "hdf5/parts.hpp"

#include <filesystem>

#include "core/files.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "hdf5/attributes.hpp"
#include "job/share.hpp"

namespace kindling::detail {
namespace {

constexpr std::size_t tag_digits = 8;

std::string stem_of(const std::string& output) {
  return std::filesystem::path(output).stem().string() + '.';
}

/// Gives the files beside the output that are named as parts with this prefix are.
std::vector<std::filesystem::path> parts_beside(const std::string& output,
                                                const std::string& prefix) {
  std::vector<std::filesystem::path> found;
  std::error_code ignored;
  for (const auto& each : std::filesystem::directory_iterator(folder_of(output), ignored)) {
    const std::string name = each.path().filename();
    if (!name.starts_with(prefix)) continue;
    const std::size_t end = std::min(name.find('.', prefix.size()), name.size());
    const std::string ending = name.substr(end);
    if (is_digits(name.substr(prefix.size(), end - prefix.size())) &&
        (ending == ".h5" || ending == ".h5.partial" || ending == ".h5.journal"))
      found.push_back(each.path());
  }
  return found;
}

}  // namespace

Parts::Parts(const Contents& contents, const Geometry& geometry, std::string prefix)
    : contents_(contents), files_(geometry.files), prefix_(std::move(prefix)) {
  constexpr std::int64_t pieces_per_file = 32;
  const Schedule slabs = schedule_of(contents, geometry);
  const std::int64_t bytes = std::max<std::int64_t>(slabs.bytes() / files_ / pieces_per_file, 16);
  for (const Task& task : slabs.tasks()) {
    const Entry& entry = contents.entries[task.entry];
    pieces_.add(task.entry, entry.sizes, entry.dtype,
                Slabs::boxes(entry.sizes, cheap_box(entry, entry.sizes, bytes)));
  }
  pieces_.find_chains(contents);
}

std::string Parts::file_name(std::int64_t file) const {
  const std::string number = concat(file);
  return concat(prefix_, std::string(concat(files_ - 1).size() - number.size(), '0'), number,
                ".h5");
}

Contents Parts::contents_of(std::int64_t file) const {
  Contents part;
  const Share share = Share::even(pieces_, {file, files_});
  for (const Share::Portion& portion : share.portions()) {
    for (const std::size_t t : portion.tasks) {
      const Task& task = pieces_.tasks()[t];
      const Entry& tensor = contents_.entries[task.entry];
      for (const Box& box : task.slabs.boxes_of(portion.first, portion.end)) {
        std::string name = tensor.name + "/at";
        for (const std::int64_t index : box.offset) name += concat('_', index);
        part.entries.push_back({.name = name,
                                .item = task.entry,
                                .sizes = box.extent,
                                .dtype = tensor.dtype,
                                .recipe = tensor.recipe,
                                .whole = tensor.sizes,
                                .origin = box.offset});
      }
    }
  }
  return part;
}

Mappings Parts::mappings() const {
  Mappings mappings(contents_.entries.size());
  for (std::int64_t file = 0; file < files_; ++file) {
    for (const Entry& entry : contents_of(file).entries)
      mappings[entry.item].push_back({{entry.origin, entry.sizes}, file_name(file), entry.name});
  }
  return mappings;
}

std::string unused_prefix(const std::string& output, const Contents& contents,
                          const Geometry& geometry) {
  std::uint64_t tag = geometry.files;
  for (const Entry& entry : contents.entries)
    tag = fingerprint(concat(tag, entry.name, entry.recipe.value().to_json()));
  for (;; tag = fingerprint(concat(tag))) {
    std::string prefix = concat(stem_of(output), hex_text(tag).substr(0, tag_digits), '.');
    if (parts_beside(output, prefix).empty()) return prefix;
  }
}

std::string recorded_prefix(const std::string& path) {
  try {
    return h5::text(h5::open_to_read(path), "kindling_parts").value_or("");
  } catch (const Error&) {
    return "";
  }
}

// A copy of an output under another name shows the original's parts, which must then stay.
void remove_parts(const std::string& output, const std::string& prefix) {
  const std::string stem = stem_of(output);
  if (!prefix.starts_with(stem) || prefix.size() != stem.size() + tag_digits + 1) return;
  std::error_code ignored;
  for (const auto& path : parts_beside(output, prefix)) std::filesystem::remove(path, ignored);
}

}  // namespace kindling::detail
