// Lists the flags.

#include "app/flag_tables.hpp"

#include "random/engine_names.hpp"

namespace kindling::app {

std::vector<Flag> job_flags() {
  std::string engines;
  for (const std::string_view name : detail::engine_names()) {
    engines += engines.empty() ? std::string(name) + " (default)" : ", " + std::string(name);
  }
  return {{"-o,--output", "FILE", "The HDF5 file to write"},
          {"--force", "",
           "Replace an existing or unfinished file, and any in the way of --report or --xdmf"},
          {"--resume", "",
           "Continue FILE.partial, start if there is none, succeed if FILE is finished"},
          {"--time-limit", "TIME", "Stop in order, with exit status 75, after e.g. 55m"},
          {"--grid", "AxBxC", "Give the ranks blocks on this process grid, not slabs"},
          {"--compress", "", "Shuffle and deflate; as --compress=N, at a level from 1 to 9", true},
          {"--no-sync", "", "Do not wait for the disk; a killed job then starts over"},
          {"--write-constants", "", "Store every element of constant tensors"},
          {"--xdmf", "", "Add a sidecar for ParaView and VisIt"},
          {"--report", "FILE", "Write digests, bytes and times as JSON"},
          {"--repeat", "N", "Run N times, for the spread of the figure of merit"},
          {"--discard", "", "Generate, and write nothing"},
          {"--as-rank", "R/N", "Do only the share of rank R of N, and write nothing"},
          {"--dry-run", "", "Print tensors, bytes, partition and memory, and stop"},
          {"--device", "NAME",
           "Generate on cpu, cuda or hip; by default on the GPU if the build has one"},
          {"--seed", "N|random", "The seed; by default the deck's, or 0"},
          {"--engine", "NAME", "One of " + engines},
          {"--card", "NAME", "For philox: whose numbers, such as h100 (default), a100 or 58x1536"},
          {"-q,--quiet", "", "Print no progress or summary, only the verdict"}};
}

std::vector<Flag> tensor_flags() {
  return {{"--name", "NAME", "The dataset's name (default: tensor)"},
          {"--dtype", "NAME", "float32, bfloat16, int64, ..."},
          {"--layout", "NAME", "strided, sparse_coo or sparse_csr"},
          {"--memory-format", "NAME",
           "contiguous_format, preserve_format, channels_last or channels_last_3d"},
          {"--spacing", "AxBxC", "Between the cells of its grid: one number, or one for each axis"},
          {"--origin", "AxBxC", "Where its first cell lies"},
          {"--attributes", "TABLE", "For the dataset, such as '{ units = \"m\" }'"},
          {"--requires-grad", "", "Mark the tensor as requiring grad"},
          {"--pin-memory", "", "Accepted as in PyTorch; a file has nothing to pin"}};
}

std::vector<Flag> verify_flags() {
  return {{"--device", "NAME", "Regenerate on cpu (default), cuda or hip"},
          {"--report", "FILE", "Write verdicts, bytes and times as JSON"},
          {"--force", "", "Let the report replace a file that is not one"},
          {"--repeat", "N", "Read N times, for the spread of the figure of merit"},
          {"--drop-cache", "", "First drop the file from each node's page cache"},
          {"--shift", "N", "Have each rank read the share of the rank N places on"},
          {"-q,--quiet", "", "Print only what fails"}};
}

std::vector<Flag> inspect_flags() {
  return {{"--slice", "A:B,C:D", "Also print these elements"},
          {"--no-statistics", "", "Read only what is shown: shapes, attributes, a slice, a plane"},
          {"--json", "", "Print JSON"},
          {"--plot", "FILE", "Distribution histograms and heat maps as SVG"},
          {"--log", "", "Logarithmic bins, counts and colours"},
          {"--force", "", "Let the plot replace a file that is not one of Kindling's"}};
}

std::vector<Flag> xdmf_flags() {
  return {{"--force", "", "Replace a NAME.xdmf that is not Kindling's sidecar of this file"}};
}

}  // namespace kindling::app
