#pragma once

// The loop that makes, digests and writes a rank's slabs.

#include <optional>

#include "io/dataset.hpp"
#include "io/journal.hpp"
#include "io/slab_maker.hpp"

namespace kindling::detail {

/// Where a job's slabs go. The default is nowhere.
struct Sink {
  hid_t group = -1;
  /// A transfer list if every rank must take part in every write.
  std::optional<hid_t> collective{};
  /// The file as this rank sees it, and its journal. Both or neither.
  const PosixFile* data = nullptr;
  Journal* journal = nullptr;
  bool resumed = false;
  /// Whether the file grows as it is written.
  bool grows = false;
};

class Job {
 public:
  Job(const Contents& contents, const Schedule& schedule, const Team& team,
      const hdf5::WriteOptions& options);

  /// Works through the share. Collective; returns false if it stopped on request.
  bool run(Share share, const Sink& sink);
  /// Writes the entries that have values of their own. Collective.
  void write_given_values(hid_t group);
  void add_sync_time(double seconds) { seconds_[syncing] += seconds; }

  /// Each entry's digest. Collective.
  std::vector<std::uint64_t> digests() const;
  /// Bytes and times, but for the digests and the total time. Collective.
  hdf5::WriteReport report() const;

 private:
  enum Activity : std::uint8_t { generating, digesting, writing, syncing, activities };

  void count_finished(Share share, Journal& journal);
  void top_up(Share& share, const Sink& sink);
  void finish_slab(const Sink& sink);
  void work_a_while(Share& share, const Sink& sink);
  void write_together(Share& share, const Sink& sink, std::size_t task);
  void checkpoint(const Sink& sink);
  const Dataset& dataset_of(const Sink& sink, std::size_t task);
  bool asked_to_stop() const { return options_.should_stop && options_.should_stop(); }

  const Contents& contents_;
  const Schedule& schedule_;
  const Team& team_;
  const hdf5::WriteOptions& options_;
  std::optional<SlabMaker> maker_;
  std::optional<Dataset> dataset_;
  std::size_t open_task_ = 0;
  std::vector<std::uint64_t> digests_;
  double seconds_[activities] = {};
  std::int64_t generated_ = 0;
  std::int64_t written_ = 0;
  std::int64_t resumed_ = 0;
};

/// From one digest an entry to one an item.
std::vector<std::uint64_t> item_digests(const Contents& contents,
                                        const std::vector<std::uint64_t>& digests);

/// The threads' worth of work that a slab should hold.
inline constexpr int gpu_slab_threads = 16;
int slab_threads(const hdf5::WriteOptions& options);

/// Makes and digests everything, and writes nothing. With `as_rank` {R, N}, only the share that
/// rank R of N would have.
hdf5::WriteReport generate_only(const std::vector<hdf5::Item>& items, const Team& team,
                                const hdf5::WriteOptions& options,
                                std::optional<std::pair<std::int64_t, std::int64_t>> as_rank = {});

}  // namespace kindling::detail
