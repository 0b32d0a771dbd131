// What the tests on several ranks share.

#pragma once

#include <filesystem>
#include <kindling/hdf5.hpp>

#include "../library/support.hpp"

namespace hdf5 = kd::hdf5;

inline int rank_in(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

inline bool is_last() { return rank_in() == world_size() - 1; }

/// A path that all ranks share, and that is free before and after.
struct Scratch {
  std::string path;
  explicit Scratch(const std::string& name = "parallel_test")
      : path(name + "_" + std::to_string(world_size()) + ".h5") {
    remove();
  }
  ~Scratch() { remove(); }
  void remove() const {
    MPI_Barrier(MPI_COMM_WORLD);
    for (const char* ending : {"", ".partial", ".journal"}) {
      if (rank_in() == 0) std::remove((path + ending).c_str());
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
};
