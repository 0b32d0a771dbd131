// The public functions that read and describe.

#include "hdf5/read.hpp"

#include <kindling/hdf5.hpp>

#include "backend/memory.hpp"
#include "core/box.hpp"
#include "core/error.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "distributed/communicator.hpp"
#include "distributed/same_file.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/dataset.hpp"
#include "hdf5/format.hpp"
#include "loops/copy.hpp"

namespace kindling {

void detail::read_inside(const Dataset& dataset, const Tensor& into, const Shape& offset) {
  constexpr std::int64_t piece_bytes = std::int64_t{16} << 20;
  // The pieces are cut from a box that starts `lead` earlier, at a chunk's edge, so that no chunk
  // is read twice.
  const Shape unit = dataset.unit_of_reading().value_or(Shape::filled(offset.size(), 1));
  Shape lead = offset;
  Shape region = into.sizes();
  for (std::size_t d = 0; d < offset.size(); ++d) {
    lead[d] %= unit[d];
    region[d] += lead[d];
  }
  const auto pieces =
      Slabs::boxes(region, box_of_chunks(region, unit, piece_bytes / into.element_size()));
  for (std::int64_t i = 0; i < pieces.count(); ++i) {
    Box piece = pieces.slab(i)[0];
    for (std::size_t d = 0; d < offset.size(); ++d) {
      if (piece.offset[d] == 0)
        piece.extent[d] -= lead[d];
      else
        piece.offset[d] -= lead[d];
    }
    const Tensor target = alias(into, piece);
    const bool direct =
        target.device().is_cpu() && target.is_contiguous() && into.dtype() == dataset.dtype();
    const Tensor buffer =
        direct ? target : new_contiguous("read", piece.extent, dataset.dtype(), {});
    for (std::size_t d = 0; d < offset.size(); ++d) piece.offset[d] += offset[d];
    dataset.read(piece, buffer.data_ptr());
    if (!direct) copy_elements(target, buffer);
  }
}

}  // namespace kindling

namespace kindling::hdf5 {
namespace {

using detail::Dataset;
using detail::fail;
namespace h5 = detail::h5;

/// A meta tensor for the sparse tensor of this name, if that is what it names.
std::optional<Tensor> describe_sparse(hid_t group, const std::string& name) {
  const hid_t id = H5Gopen2(group, name.c_str(), H5P_DEFAULT);
  if (id < 0) return std::nullopt;
  const h5::Handle sparse(id, "open a group");
  const auto layout = h5::text(sparse, "layout");
  const auto size = h5::integers(sparse, "size");
  if (!layout || !size) fail(name, "is a group, not a tensor");
  return empty(*size, {.dtype = Dataset(sparse, "values").dtype(),
                       .layout = parse_layout(*layout),
                       .device = "meta"});
}

Tensor read_box(const Dataset& dataset, const Box& box, const PlacementOptions& options) {
  dataset.require_finished();
  Tensor result = detail::on_behalf_of("read", [&] {
    return empty(box.extent, {.dtype = dataset.dtype(),
                              .device = options.device,
                              .requires_grad = options.requires_grad,
                              .pin_memory = options.pin_memory});
  });
  if (result.numel() == 0 || result.device().is_meta()) return result;
  detail::for_each_piece(dataset.sizes(), box, [&](const Box& piece, const Shape& start) {
    detail::read_inside(dataset, detail::alias(result, {start, piece.extent}), piece.offset);
  });
  return result;
}

}  // namespace

Tensor describe(hid_t group, const std::string& name) {
  const h5::Quiet quiet;
  if (const auto sparse = describe_sparse(group, name)) return *sparse;
  const Dataset dataset(group, name);
  return empty(dataset.sizes(), {.dtype = dataset.dtype(), .device = "meta"});
}

Tensor read(hid_t group, const std::string& name, const PlacementOptions& options) {
  const h5::Quiet quiet;
  const auto sparse = describe_sparse(group, name);
  if (!sparse) {
    const Dataset dataset(group, name);
    return read_box(dataset, {Shape::filled(dataset.sizes().size(), 0), dataset.sizes()}, options);
  }
  const auto part = [&](const char* which) {
    return read(group, name + '/' + which, {.device = options.device});
  };
  const Tensor result = sparse->layout() == sparse_coo
                            ? sparse_coo_tensor(part("indices"), part("values"), sparse->sizes())
                            : sparse_csr_tensor(part("crow_indices"), part("col_indices"),
                                                part("values"), sparse->sizes());
  return (options.pin_memory ? result.pin_memory() : result).requires_grad_(options.requires_grad);
}

DistributedTensor read(hid_t group, const std::string& name, const Partition& partition,
                       const PlacementOptions& options) {
  const h5::Quiet quiet;
  Tensor local;
  detail::Communicator(partition.comm()).throw_on_all_if_any_fails([&] {
    const Dataset dataset(group, name);
    if (dataset.sizes() != partition.sizes())
      fail(name, "has size ", dataset.sizes(), ", but the partition has ", partition.sizes());
    local = read_box(dataset, partition.box(), options);
  });
  return {partition, local};
}

Tensor describe(const std::string& path, const std::string& name) {
  const h5::Quiet quiet;
  return describe(detail::open_known_format(path), name);
}

Tensor read(const std::string& path, const std::string& name, const PlacementOptions& options) {
  const h5::Quiet quiet;
  return read(detail::open_known_format(path), name, options);
}

DistributedTensor read(const std::string& path, const std::string& name, const Partition& partition,
                       const PlacementOptions& options) {
  const h5::Quiet quiet;
  h5::Handle file;
  const detail::Communicator communicator(partition.comm());
  communicator.throw_on_all_if_any_fails([&] { file = detail::open_known_format(path); });
  detail::require_equal_files(path, communicator);
  return read(file, name, partition, options);
}

}  // namespace kindling::hdf5
