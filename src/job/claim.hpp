// A job's hold on its output's name, from creating PATH.partial to renaming it.

#pragma once

#include <optional>
#include <string>

#include "base/function_ref.hpp"
#include "job/journal.hpp"

namespace kindling::detail {

inline std::string partial_path(const std::string& path) { return path + ".partial"; }
inline std::string journal_path(const std::string& path) { return path + ".journal"; }

/// The first rank's. When it ends, a partial file that it made and that has no recorded progress is
/// removed. What is inside the file is for its caller to know.
class Claim {
 public:
  Claim(std::string path, const WriteOptions& options, const Terms& terms);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  /// The geometry of a partial file that can be continued. Throws if a file is in the way, and has
  /// `require_same_tensors` look into one that is to be resumed.
  std::optional<Geometry> resumable_geometry(FunctionRef<void()> require_same_tensors);

  /// Whether the partial file is to be left for `create` to bring into being, as striping needs.
  enum class Birth : std::uint8_t { here, by_creator };
  /// Starts afresh. `create` gives the partial file all but its values.
  void start(const Geometry& geometry, Birth birth, FunctionRef<void()> create);

  /// Drops recorded progress that has turned out to be false.
  void forget_progress() { journal_.restart({}, false); }
  /// Gives the finished file its final name.
  void publish();

 private:
  void refuse_existing_output() const;

  std::string path_;
  const WriteOptions& options_;
  Terms terms_;
  bool locked_ = false;
  Journal journal_;
  bool owns_partial_ = false;
};

}  // namespace kindling::detail
