// A dataset of another file, as a parameter of a recipe. It is read box by box.

#pragma once

#include <kindling/factories/recipe.hpp>
#include <mutex>
#include <string>
#include <vector>

#include "distributed/communicator.hpp"

namespace kindling::detail {

struct DatasetInput {
  /// A relative one starts at `folder`, which is the output's. So the two files can move together.
  std::string file;
  std::string name;
  Shape sizes{};
  DType dtype = float32;
  std::uint64_t digest = 0;
  std::string folder{};
  /// The file's size and time, as they were when it was described.
  std::optional<std::string> stamp{};

  std::string path() const;
  /// "FILE:/DATASET", as the output records it.
  std::string text() const { return file + ':' + name; }
};

/// Looks up its sizes and dtype. It throws if the dataset does not hold plain numbers.
void describe_input(DatasetInput& input);
/// Reads all of it, shared among the ranks. It is collective, and needs no Kokkos.
void digest_input(DatasetInput& input, const Communicator& communicator);
/// Throws unless the two have the same values. `since` completes "has changed since".
void require_unchanged(const DatasetInput& now, const DatasetInput& before, std::string_view since);

/// It opens no file until a box is made.
Recipe recipe_of(const DatasetInput& input);
/// As Recipe::from_json, for a recipe that the file at `path` records.
Recipe recipe_recorded_in(const std::string& path, std::string_view json);
/// All that the recipe and its parameters read.
std::vector<DatasetInput> inputs_of(const Recipe& recipe);

/// While one lives, the inputs that were read last stay open.
class KeepInputsOpen {
 public:
  KeepInputsOpen();
  KeepInputsOpen(const KeepInputsOpen&) = delete;
  KeepInputsOpen& operator=(const KeepInputsOpen&) = delete;
  ~KeepInputsOpen();
};

/// Any thread may read an input, and HDF5 is for one at a time.
std::unique_lock<std::recursive_mutex> lock_inputs();

}  // namespace kindling::detail
