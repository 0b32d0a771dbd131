// Finds where a dataset has storage, and then its range, moments and histogram.

#include "inspect/statistics.hpp"

#include <cmath>
#include <cstring>
#include <filesystem>

#include "core/dtype.hpp"
#include "core/files.hpp"
#include "core/shape.hpp"
#include "distributed/partition.hpp"
#include "hdf5/links.hpp"
#include "hdf5/types.hpp"

namespace kindling::detail {
namespace {

haddr_t address_of_chunk(const Dataset& dataset, const Shape& offset) {
  haddr_t address = HADDR_UNDEF;
  h5::check(H5Dget_chunk_info_by_coord(dataset.id(), h5::dimensions(offset).data(), nullptr,
                                       &address, nullptr),
            "find a chunk");
  return address;
}

Box clipped(Box box, const Shape& sizes) {
  for (std::size_t d = 0; d < sizes.size(); ++d)
    box.extent[d] = std::clamp<std::int64_t>(sizes[d] - box.offset[d], 0, box.extent[d]);
  return box;
}

/// Lists the chunks by their index, which HDF5 searches from the start each time. It gives nothing
/// if HDF5 contradicts itself, as some releases do where an unlimited dimension is not the first.
std::optional<std::vector<Box>> chunks_by_index(const Dataset& dataset, const Shape& chunk,
                                                hid_t space, hsize_t count) {
  std::vector<Box> boxes;
  std::vector<hsize_t> offset(chunk.size());
  for (hsize_t n = 0; n < count; ++n) {
    haddr_t address = HADDR_UNDEF;
    h5::check(H5Dget_chunk_info(dataset.id(), space, n, offset.data(), nullptr, &address, nullptr),
              "find a chunk");
    const Box box = clipped({Shape(std::span(offset)), chunk}, dataset.sizes());
    if (product(box.extent) == 0 || address_of_chunk(dataset, box.offset) != address)
      return std::nullopt;
    boxes.push_back(box);
  }
  return boxes;
}

std::optional<std::vector<Box>> written_chunks(const Dataset& dataset, const Shape& chunk) {
  const Slabs all = Slabs::boxes(dataset.sizes(), chunk);
  const h5::Handle space = h5::space_of(dataset.sizes());
  hsize_t count = 0;
  h5::check(H5Dget_num_chunks(dataset.id(), space, &count), "count chunks");
  // These costs are roughly in units of the time that reading an element takes.
  const auto written = static_cast<double>(count);
  const double cost = written * (4 * written + 2000 + static_cast<double>(product(chunk)));
  if (written * 2 > static_cast<double>(all.count()) ||
      cost > static_cast<double>(product(dataset.sizes())))
    return std::nullopt;
  return chunks_by_index(dataset, chunk, space, count);
}

/// Looks for a virtual dataset's source file wherever HDF5 does. A name that is a pattern, or may
/// get a prefix, is assumed to exist.
bool has_source(const Dataset& dataset, const std::filesystem::path& source) {
  if (source == "." || source.string().find('%') != std::string::npos ||
      std::getenv("HDF5_VDS_PREFIX") != nullptr)
    return true;
  const std::string file = file_of(dataset.id());
  const std::filesystem::path relative = source.is_absolute() ? source.filename() : source;
  return path_exists(source) || path_exists(relative) || path_exists(folder_of(file) / relative) ||
         path_exists(folder_of(target_of(file)) / relative);
}

/// Adds the box, after growing it to replace those that it overlaps.
void add_apart(std::vector<Box>& boxes, Box box) {
  const auto meets = [&](const Box& other) { return product(intersection(box, other).extent) > 0; };
  for (auto met = std::ranges::find_if(boxes, meets); met != boxes.end();
       met = std::ranges::find_if(boxes, meets)) {
    for (std::size_t d = 0; d < box.offset.size(); ++d) {
      const std::int64_t end =
          std::max(box.offset[d] + box.extent[d], met->offset[d] + met->extent[d]);
      box.offset[d] = std::min(box.offset[d], met->offset[d]);
      box.extent[d] = end - box.offset[d];
    }
    boxes.erase(met);
  }
  boxes.push_back(std::move(box));
}

StoredParts mapped_parts(const Dataset& dataset, hid_t creation) {
  StoredParts parts;
  std::size_t count = 0;
  h5::check(H5Pget_virtual_count(creation, &count), "read a mapping");
  for (std::size_t m = 0; m < count; ++m) {
    const std::string source = h5::text_from([&](char* text, std::size_t room) {
      return H5Pget_virtual_filename(creation, m, text, room);
    });
    const h5::Handle selection(H5Pget_virtual_vspace(creation, m), "read a mapping");
    if (!has_source(dataset, source)) {
      parts.missing_sources.push_back(source);
    } else if (H5Sget_select_type(selection) != H5S_SEL_NONE) {
      const Box box = h5::bounds_of(selection, dataset.sizes());
      if (std::ranges::all_of(box.extent, [](std::int64_t n) { return n > 0; }))
        add_apart(parts.boxes, box);
    }
  }
  return parts;
}

}  // namespace

std::int64_t StoredParts::elements() const {
  std::int64_t count = 0;
  for (const Box& box : boxes) count += product(box.extent);
  return count;
}

StoredParts stored_parts(const Dataset& dataset) {
  const Shape& sizes = dataset.sizes();
  if (product(sizes) == 0 || dataset.is_unwritten()) return {};
  const h5::Handle creation = dataset.creation();
  if (H5Pget_layout(creation) == H5D_VIRTUAL && !sizes.empty() && dataset.parts().empty())
    return mapped_parts(dataset, creation);
  if (const auto chunk = dataset.chunk()) {
    if (auto boxes = written_chunks(dataset, *chunk)) return {std::move(*boxes)};
  }
  return {{{Shape::filled(sizes.size(), 0), sizes}}};
}

namespace {

constexpr std::int64_t usual_bins = 32;

/// Orders the values of any real dtype as signed integers, so that extremes stay exact.
template <class T>
std::int64_t order_key(T value) {
  if constexpr (std::is_same_v<T, std::uint64_t>) {
    return static_cast<std::int64_t>(value) ^ INT64_MIN;
  } else if constexpr (std::is_integral_v<T>) {
    return value;
  } else {
    const auto bits = same_bits<std::int64_t>(convert<double>(value));
    return bits ^ (bits >> 63 & INT64_MAX);
  }
}

Scalar from_order_key(std::int64_t key, DType dtype) {
  if (dtype == uint64) return static_cast<std::uint64_t>(key ^ INT64_MIN);
  return is_floating_point(dtype) ? Scalar(same_bits<double>(key ^ (key >> 63 & INT64_MAX)))
                                  : Scalar(key);
}

/// Calls take(box) for this rank's share of what is stored.
void for_each_own_box(const Scan& scan, FunctionRef<void(const Box&)> take) {
  std::vector<Slabs> parts;
  std::int64_t count = 0;
  for (const Box& part : scan.stored.boxes)
    count += parts.emplace_back(scan.dataset.slabs(part.extent, 1 << 20)).count();
  const Box own =
      block_of({count}, {scan.communicator.size()},
               (scan.communicator.rank() + scan.rank_offset) % scan.communicator.size());
  std::int64_t first = own.offset[0];
  for (std::size_t p = 0; p < parts.size(); first -= parts[p++].count()) {
    const std::int64_t end = std::min(first + own.extent[0], parts[p].count());
    for (std::int64_t i = std::max<std::int64_t>(first, 0); i < end; ++i) {
      for (Box& box : parts[p].slab(i)) {
        for (std::size_t d = 0; d < box.offset.size(); ++d)
          box.offset[d] += scan.stored.boxes[p].offset[d];
        take(box);
      }
    }
  }
}

/// Calls visit(values, count, weight) on this rank's share. All elements that are not stored come
/// as one, weighted by their number.
template <class Visitor>
void stream_values(const Scan& scan, const Visitor& visit) {
  const DType dtype = scan.dataset.dtype();
  const auto hand_on = [&](const void* values, std::int64_t count, std::int64_t weight) {
    visit_dtype(dtype == bool_ ? uint8 : real_dtype(dtype), [&](auto element) {
      using T = decltype(element);
      if constexpr (!has_parts<T>)
        visit(static_cast<const T*>(values), is_complex(dtype) ? 2 * count : count, weight);
    });
  };
  std::vector<std::byte> buffer;
  for_each_own_box(scan, [&](const Box& box) {
    const std::int64_t bytes = product(box.extent) * element_size(dtype);
    buffer.resize(std::max(std::ssize(buffer), bytes));
    scan.dataset.read(box, buffer.data());
    hand_on(buffer.data(), product(box.extent), 1);
    scan.has_read(bytes);
  });
  const std::int64_t unstored = product(scan.dataset.sizes()) - scan.stored.elements();
  if (unstored == 0 || !scan.communicator.is_root()) return;
  const RawElement fill = scan.dataset.fill_value();
  buffer.resize(sizeof fill);
  std::memcpy(buffer.data(), &fill, sizeof fill);
  hand_on(buffer.data(), 1, unstored);
}

void find_range_and_mean(const Scan& scan, Statistics& result) {
  const Communicator& communicator = scan.communicator;
  std::int64_t counts[3] = {};
  std::int64_t extremes[] = {INT64_MIN, INT64_MIN};  // the least is complemented
  long double sum = 0;
  communicator.throw_on_all_if_any_fails([&] {
    stream_values(scan, [&](const auto* values, std::int64_t count, std::int64_t weight) {
      long double part = 0;
      std::int64_t least = INT64_MAX;
      std::int64_t greatest = INT64_MIN;
      counts[0] += count * weight;
      for (std::int64_t i = 0; i < count; ++i) {
        const auto value = convert<double>(values[i]);
        if (!std::isfinite(value)) {
          counts[std::isnan(value) ? 1 : 2] += weight;
          continue;
        }
        part += value;
        least = std::min(least, order_key(values[i]));
        greatest = std::max(greatest, order_key(values[i]));
      }
      sum += part * weight;
      extremes[0] = std::max(extremes[0], ~least);
      extremes[1] = std::max(extremes[1], greatest);
    });
  });
  communicator.reduce(counts, MPI_SUM);
  communicator.reduce(extremes, MPI_MAX);
  result.nans = counts[1];
  result.infinities = counts[2];
  result.finite = counts[0] - counts[1] - counts[2];
  if (result.finite == 0) return;
  result.least = from_order_key(~extremes[0], real_dtype(scan.dataset.dtype()));
  result.greatest = from_order_key(extremes[1], real_dtype(scan.dataset.dtype()));
  result.mean = std::clamp(communicator.reduced(static_cast<double>(sum / result.finite), MPI_SUM),
                           result.least.to<double>(), result.greatest.to<double>());
}

/// Bins of integers hold equally many of them, or the histogram would show teeth that are not
/// there.
std::vector<double> bin_edges(const Statistics& found) {
  const auto low = found.least.to<double>();
  const auto high = found.greatest.to<double>();
  if (low == high) return {low, high};
  std::vector<double> edges;
  if (found.scale == Scale::logarithmic) {
    edges.push_back(low);
    for (int i = 1; i < usual_bins; ++i) {
      const double edge =
          std::exp(std::lerp(std::log(low), std::log(high), static_cast<double>(i) / usual_bins));
      edges.push_back(std::clamp(edge, edges.back(), high));
    }
    edges.push_back(high);
    return edges;
  }
  if (found.least.is_integral() && std::max(-low, high) < 0x1p51) {
    const double width = std::ceil((high - low + 1) / usual_bins);
    do edges.push_back(low - 0.5 + width * static_cast<double>(edges.size()));
    while (edges.back() < high);
    return edges;
  }
  for (int i = 0; i <= usual_bins; ++i)
    edges.push_back(std::lerp(low, high, static_cast<double>(i) / usual_bins));
  return edges;
}

}  // namespace

Statistics statistics_of(const Scan& scan, Scale scale) {
  const Communicator& communicator = scan.communicator;
  Statistics result;
  find_range_and_mean(scan, result);
  if (result.finite == 0) return result;
  if (result.least.to<double>() > 0) result.scale = scale;
  result.edges = bin_edges(result);
  result.counts.resize(result.edges.size() - 1);
  // The values are halved, so that the widest range of doubles does not overflow.
  const double half_start = result.edges.front() / 2;
  const double half_span = result.edges.back() / 2 - half_start;
  if (!(half_span > 0x1p-1000)) {
    result.counts[0] = result.finite;
    return result;
  }
  const double to_unit = 1 / half_span;
  const auto bins = std::ssize(result.counts);
  const double centre = (result.mean / 2 - half_start) * to_unit;
  double powers[4] = {};
  communicator.throw_on_all_if_any_fails([&] {
    stream_values(scan, [&](const auto* values, std::int64_t count, std::int64_t weight) {
      double sums[4] = {};
      for (std::int64_t i = 0; i < count; ++i) {
        const auto value = convert<double>(values[i]);
        if (!std::isfinite(value)) continue;
        const double place = (value / 2 - half_start) * to_unit;
        const std::int64_t bin =
            result.scale == Scale::linear
                ? static_cast<std::int64_t>(place * static_cast<double>(bins))
                : std::ranges::upper_bound(result.edges, value) - result.edges.begin() - 1;
        result.counts[std::clamp<std::int64_t>(bin, 0, bins - 1)] += weight;
        const double y = place - centre;
        sums[1] += y * y;
        sums[2] += y * y * y;
        sums[3] += y * y * (y * y);
      }
      for (int p = 1; p < 4; ++p)
        powers[p] += sums[p] * static_cast<double>(weight) / static_cast<double>(result.finite);
    });
  });
  communicator.reduce(result.counts, MPI_SUM);
  communicator.reduce(powers, MPI_SUM);
  result.deviation = std::sqrt(powers[1]) * half_span * 2;
  result.skewness = powers[2] / std::pow(powers[1], 1.5);
  result.excess_kurtosis = powers[3] / (powers[1] * powers[1]) - 3;
  return result;
}

}  // namespace kindling::detail
