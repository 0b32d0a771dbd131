#pragma once

// What a write puts in a file: one entry a dataset, and the groups of sparse tensors.

#include <kindling/hdf5.hpp>
#include <optional>
#include <string>
#include <vector>

#include "distributed/team.hpp"
#include "io/h5.hpp"

namespace kindling::detail {

/// Stands where the digest will, until the dataset is complete.
inline constexpr const char* digest_placeholder = "unfinished......";

struct Entry {
  std::string name;
  std::size_t item;  ///< Which of the caller's items it belongs to.
  Shape sizes;
  DType dtype;
  /// The values: a recipe's, or else those of `local`, which is `box` of the whole.
  std::optional<Recipe> recipe{};
  Tensor local{};
  Box box{};

  std::int64_t bytes() const;
  bool is_constant() const { return recipe && recipe->is_constant(); }
};

struct SparseGroup {
  std::string name;
  Shape sizes;
  DType dtype;
  Layout layout;
  std::string recipe;
};

struct Contents {
  std::vector<Entry> entries;
  std::vector<SparseGroup> groups;
};

/// Of all entries. Throws if they come to 2^63 or more.
std::int64_t logical_bytes(const Contents& contents);

/// The name without leading slashes. Throws if HDF5 would read it as some other name.
std::string checked_name(std::string_view name);

/// Refuses a name that is taken, or that is both a tensor's and a group's.
class NameRegister {
 public:
  void add(const std::string& name);

 private:
  std::map<std::string, std::string> user_of_;  // from a path to the tensor at or below it
};

/// Checks the names, and that all ranks mean the same tensors. Collective.
Contents contents_of(const std::vector<hdf5::Item>& items, const Team& team);

/// How a dataset is stored.
struct Storing {
  bool as_fill_value = false;
  Shape chunk{};
  int compression = 0;
};

void create_group(hid_t root, const SparseGroup& group);
/// With its groups and attributes, and with space allocated unless it is a fill value or
/// compressed.
void create_dataset(hid_t root, const Entry& entry, const Storing& storing);
void record_digest(hid_t root, const Entry& entry, std::uint64_t digest);

/// The digest of an entry that is constant.
std::uint64_t constant_digest(const Entry& entry);

/// Writes this rank's part of an entry without a recipe, and returns that part's digest.
/// A negative `root` only digests.
std::uint64_t write_local(hid_t root, const Entry& entry);

}  // namespace kindling::detail
