#pragma once

#include <kindling/factories/recipe.hpp>
#include <optional>
#include <string>
#include <vector>

#include "io/h5.hpp"
#include "io/tiling.hpp"

namespace kindling::detail {

inline constexpr std::int64_t format_version = 1;

/// An open numeric dataset, whoever wrote it.
class Dataset {
 public:
  /// Throws Error if there is none of that name.
  Dataset(hid_t group, const std::string& name);

  hid_t id() const { return handle_; }
  const Shape& sizes() const { return sizes_; }
  DType dtype() const { return dtype_; }
  /// Whether nothing is stored, so that every element is the fill value.
  bool is_unwritten() const;
  /// Slabs of about `bytes` that cut no chunk in two.
  Tiling tiling(std::int64_t bytes) const;

  /// `values` is row-major, in host memory, and less than 2 GiB.
  void read(const Box& box, void* values) const;
  Scalar read_one(const Shape& index) const;
  /// A null `box` takes part in a collective write with nothing.
  void write(const Box* box, const void* values, hid_t transfer = H5P_DEFAULT) const;

 private:
  h5::Handle selection(const Box& box) const;

  std::string name_;
  h5::Handle handle_;
  h5::Handle type_;
  Shape sizes_;
  DType dtype_ = float32;
};

struct Listing {
  std::vector<std::string> numeric;
  std::vector<std::string> other_datasets;
  std::vector<std::string> sparse_groups;
};

/// Everything below a group, in the order of the names. Links to other files are not followed.
Listing list_datasets(hid_t group);

/// Opens a file to read, refusing one of a later format than this release knows.
h5::Handle open_known_format(const std::string& path);

}  // namespace kindling::detail
