// Describes, digests and reads the datasets that recipes take as parameters.

#include "hdf5/dataset_input.hpp"

#include <deque>
#include <filesystem>

#include "backend/runtime.hpp"
#include "core/files.hpp"
#include "core/json.hpp"
#include "distributed/partition.hpp"
#include "distributed/same_file.hpp"
#include "factories/recipe.hpp"
#include "hdf5/encoding.hpp"
#include "hdf5/format.hpp"
#include "job/digest.hpp"
#include "loops/convert.hpp"
#include "loops/copy.hpp"

namespace kindling::detail {
namespace {

/// A recipe may have left those out.
Shape without_leading_ones(const Shape& sizes) {
  const auto* first = std::ranges::find_if(sizes, [](std::int64_t size) { return size != 1; });
  return Shape(std::span(first, sizes.end()));
}

/// A thick box cuts many chunks, which the next box needs again.
h5::Handle access_with_large_cache() {
  h5::Handle access = h5::link_access();
  h5::check(H5Pset_chunk_cache(access, 10007, 128 << 20, 0), "set a cache");
  return access;
}

struct OpenInput {
  explicit OpenInput(const DatasetInput& input)
      : path(input.path()),
        name(input.name),
        file(open_known_format(path)),
        dataset(file, name, access_with_large_cache()),
        encoding(encoding_of(dataset)) {
    dataset.require_finished();
    if (encoding.packing || (is_integer(dataset.dtype()) && encoding.dtype != dataset.dtype()))
      throw Error("its values are packed, by scale_factor, add_offset or _Unsigned; unpack them");
  }

  void read(const Box& box, void* values) const {
    dataset.read(box, values);
    if (encoding.missing.empty()) return;
    std::vector<double> numbers(product(box.extent));
    convert_run(float64, numbers.data(), dataset.dtype(), values, std::ssize(numbers));
    for (const Scalar& mark : encoding.missing) {
      if (std::ranges::find(numbers, mark.to<double>()) != numbers.end())
        throw Error(concat("it has missing values, marked by ", mark, "; fill them in"));
    }
  }

  std::string path;
  std::string name;
  h5::Handle file;
  Dataset dataset;
  Encoding encoding;
};

int keepers = 0;
std::deque<OpenInput> open_inputs;

/// Gives an error of `work` the input's name.
void with_input(const DatasetInput& input, FunctionRef<void(const OpenInput&)> work) {
  constexpr std::size_t most_open = 4;
  const auto lock = lock_inputs();
  const h5::Quiet quiet;
  const KeepInputsOpen keeper;
  try {
    if (!path_exists(input.path())) throw Error("its file is missing");
    if (input.stamp && stamp_of(input.path()) != input.stamp)
      throw SystemError("its file has changed during the job");
    const auto found = std::ranges::find_if(open_inputs, [&](const OpenInput& open) {
      return open.path == input.path() && open.name == input.name;
    });
    if (found != open_inputs.end()) return work(*found);
    if (open_inputs.size() == most_open) open_inputs.pop_front();
    work(open_inputs.emplace_back(input));
  } catch (const Error& error) {
    throw_error(
        error.kind(), "",
        concat("the input ", in_quotes(input.path() + ':' + input.name), ": ", error.what()));
  }
}

class DatasetSource final : public Source {
 public:
  explicit DatasetSource(DatasetInput given) : input(std::move(given)) {
    traits_.needs_host = traits_.reads_file = true;
  }

  void fill(const Destination& to) const override {
    fill_on_host(to, [&](const Destination& on_host) {
      const Shape& extent = on_host.memory.sizes;
      const Scratch scratch({}, product(extent) * element_size(input.dtype));
      with_input(input, [&](const OpenInput& open) {
        const Shape& sizes = open.dataset.sizes();
        if (without_leading_ones(sizes) != without_leading_ones(input.sizes) ||
            open.dataset.dtype() != input.dtype)
          throw Error(concat("it is no longer ", input.dtype, ' ', input.sizes));
        Box box{Shape::filled(sizes.size(), 0), sizes};
        for (std::ptrdiff_t back = 1; back <= std::min(std::ssize(sizes), std::ssize(extent));
             ++back) {
          box.offset.end()[-back] = to.offset.end()[-back];
          box.extent.end()[-back] = extent.end()[-back];
        }
        open.read(box, scratch.data());
      });
      copy_memory(on_host.exec_space, on_host.memory,
                  {scratch.data(), input.dtype, extent, row_major_strides(extent)});
    });
  }

  void write_json(Json& json, const TensorInfo& /*tensor*/) const override {
    json.update({{"file", input.file}, {"name", input.name}, {"digest", hex_text(input.digest)}});
  }

  const DatasetInput input;
};

const Factory dataset_row{.name = dataset_factory, .rule = [](Plan& /*plan*/) {}};

}  // namespace

std::string DatasetInput::path() const {
  return (std::filesystem::path(folder) / file).lexically_normal();
}

void describe_input(DatasetInput& input) {
  input.stamp = stamp_of(input.path());
  with_input(input, [&](const OpenInput& open) {
    input.sizes = open.dataset.sizes();
    input.dtype = open.dataset.dtype();
  });
}

void digest_input(DatasetInput& input, const Communicator& communicator) {
  require_equal_files(input.path(), communicator);
  input.digest = 0;
  communicator.throw_on_all_if_any_fails([&] {
    if (product(input.sizes) == 0) return;
    with_input(input, [&](const OpenInput& open) {
      const WithoutKokkos alone(1);
      const Slabs slabs = open.dataset.slabs(8 << 20);
      const auto start = [&](int rank) {
        return share_start(slabs.count(), communicator.size(), rank);
      };
      std::vector<std::byte> values(slabs.most_elements() * element_size(input.dtype));
      for (std::int64_t s = start(communicator.rank()); s < start(communicator.rank() + 1); ++s) {
        for (const Box& box : slabs.slab(s)) {
          open.read(box, values.data());
          input.digest += digest_box(values.data(), input.dtype, input.sizes, box);
        }
      }
    });
  });
  communicator.sum_in_place({&input.digest, 1});
}

void require_unchanged(const DatasetInput& now, const DatasetInput& before,
                       std::string_view since) {
  const auto text_of = [](const DatasetInput& input) {
    return concat(input.dtype, ' ', without_leading_ones(input.sizes), " with the digest ",
                  hex_text(input.digest));
  };
  if (text_of(now) == text_of(before)) return;
  throw Error(concat("the input ", in_quotes(now.path() + ':' + now.name), " has changed since ",
                     since, ": it was ", text_of(before), ", and is ", text_of(now)));
}

Recipe recipe_of(const DatasetInput& input) {
  Plan plan = make_plan(dataset_row, {dataset_factory, input.sizes}, input.dtype, strided, {});
  plan.source = std::make_unique<DatasetSource>(input);
  return Recipe(std::make_shared<const Plan>(std::move(plan)));
}

Recipe recipe_recorded_in(const std::string& path, std::string_view json) {
  return recipe_from_json(json, {}, [&](const Json& of_input) {
    const auto text = [&](const char* key) { return of_input.at(key).get<std::string>(); };
    return recipe_of(DatasetInput{text("file"), text("name"), shape_in(of_input, "size"),
                                  parse_dtype(text("dtype")), parse_hex(text("digest")).value_or(0),
                                  std::filesystem::canonical(path).parent_path()});
  });
}

std::vector<DatasetInput> inputs_of(const Recipe& recipe) {
  const Plan& plan = recipe.plan();
  if (plan.factory == &dataset_row) return {static_cast<const DatasetSource&>(*plan.source).input};
  std::vector<DatasetInput> inputs;
  for (std::size_t p = 0; p < Arguments::most && plan.traits().reads_file; ++p) {
    if (const auto* parameter = plan.arguments.find<Recipe>(p))
      std::ranges::move(inputs_of(*parameter), std::back_inserter(inputs));
  }
  return inputs;
}

KeepInputsOpen::KeepInputsOpen() {
  const auto lock = lock_inputs();
  ++keepers;
}

KeepInputsOpen::~KeepInputsOpen() {
  const auto lock = lock_inputs();
  if (--keepers == 0) open_inputs.clear();
}

std::unique_lock<std::recursive_mutex> lock_inputs() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

}  // namespace kindling::detail
