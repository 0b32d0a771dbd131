// The source of a distribution whose parameters are recipes: it makes just their part of its box.

#include <nlohmann/json.hpp>

#include "backend/scratch.hpp"
#include "fill/tiling.hpp"
#include "random/chances.hpp"
#include "recipe/plan.hpp"
#include "recipe/random_source.hpp"
#include "recipe/sources.hpp"

namespace kindling::detail {
namespace {

/// The box of an input that is broadcast to a box of the result.
Box part_of(const Shape& sizes, const Shape& offset, const Shape& extent) {
  Box box;
  for (std::size_t d = 0, whole = offset.size() - sizes.size(); d < sizes.size(); ++d, ++whole) {
    box.offset.push_back(sizes[d] == 1 ? 0 : offset[whole]);
    box.extent.push_back(sizes[d] == 1 ? 1 : extent[whole]);
  }
  return box;
}

/// A term's values for the tiles of one fill.
class TermValues {
 public:
  TermValues(const Varying& varying, const Term& term, const Destination& to, const Shape& extent)
      : factory_(varying.factory),
        term_(term),
        executor_(to.executor),
        given_(term.recipe && to.input != nullptr && to.input->whole == &term.recipe->plan()
                   ? to.input
                   : nullptr),
        scratch_(executor_, term.recipe && given_ == nullptr
                                ? product(part_of(term.recipe->sizes(), extent, extent).extent) *
                                      element_size(term.recipe->dtype())
                                : 0) {}

  Memory at(const Shape& offset, const Shape& extent) {
    if (!term_.recipe) return {nullptr, float64, extent, Shape::filled(extent.size(), 0)};
    if (given_ != nullptr) return given_at(offset, extent);
    const Box box = part_of(term_.recipe->sizes(), offset, extent);
    const Memory made{scratch_.data(), term_.recipe->dtype(), box.extent,
                      row_major_strides(box.extent)};
    if (std::exchange(held_, box) != box) {
      term_.recipe->plan().source->fill({executor_, made, box.offset, term_.recipe->plan()});
      require_in_range(factory_, term_, executor_, made);
    }
    return {made.data, made.dtype, extent, broadcast_strides(made.sizes, made.strides, extent)};
  }

 private:
  Memory given_at(Shape offset, const Shape& extent) const {
    for (std::size_t d = 0; d < offset.size(); ++d) offset[d] -= given_->offset[d];
    Memory part{address_in(given_->memory, offset), given_->memory.dtype, extent,
                given_->memory.strides};
    require_in_range(factory_, term_, executor_, part);
    return part;
  }

  std::string_view factory_;
  const Term& term_;
  Executor executor_;
  const MadeInput* given_;
  Scratch scratch_;
  std::optional<Box> held_;
};

class VaryingSource final : public Source {
 public:
  VaryingSource(Varying varying, std::unique_ptr<Source> standard)
      : varying_(std::move(varying)), standard_(std::move(standard)) {
    if (varying_.kind == Varying::Kind::poisson) standard_ = poisson_source(0);
  }

  void require_engine(std::string_view function, const EngineRow& engine,
                      const Arrangement& tensor) const override {
    if (standard_) standard_->require_engine(function, engine, tensor);
  }
  void bind(const Generator& generator, const Arrangement& tensor) override {
    choose_units(row_of(generator.engine()));
    standard_->bind(generator, as_standard(tensor));
  }
  void write_json(Json& json, const Arrangement& tensor) const override {
    standard_->write_json(json, as_standard(tensor));
  }
  void read_json(const Json& json, Arrangement& tensor) override {
    choose_units(row_of(parse_engine(json.at("engine").get<std::string>())));
    standard_->read_json(json, tensor);
  }

  void fill(const Destination& to) const override {
    // On the host, about what the caches hold.
    const std::int64_t most = to.on_gpu() ? 1 << 24 : 1 << 20;
    const Shape extent = reaches_neighbours() ? thick_box(to.memory.sizes, most)
                                              : box_in_order(to.memory.sizes, most, to.whole);
    const bool counts = varying_.kind == Varying::Kind::poisson;
    const Scratch scratch(to.executor,
                          counts ? 0 : product(extent) * element_size(varying_.standard_dtype));
    // Recipes nest 64 deep on a thread's stack, so this frame holds as little as it can.
    const auto first = std::make_unique<TermValues>(varying_, varying_.first, to, extent);
    const auto second = std::make_unique<TermValues>(varying_, varying_.second, to, extent);
    const Tiling tiles(to.memory.sizes, extent);
    for (std::int64_t t = 0; t < tiles.count(); ++t) {
      Box box = tiles.tile(t);
      void* const place = address_in(to.memory, box.offset);
      for (std::size_t d = 0; d < extent.size(); ++d) box.offset[d] += to.offset[d];
      fill_tile(to, box, place, scratch.data(), first->at(box.offset, box.extent),
                second->at(box.offset, box.extent));
    }
  }

  void fill_rows(const RowDestination& to) const override {
    fill_rows_through_host(to, [&](const Destination& box) { fill(box); });
  }

  bool repeats() const override { return std::ranges::all_of(sources(), &Source::repeats); }
  bool reaches_neighbours() const override {
    return std::ranges::any_of(sources(), &Source::reaches_neighbours);
  }
  std::optional<std::uint64_t> seed() const override { return standard_->seed(); }
  bool follows_memory_order() const override {
    return varying_.kind != Varying::Kind::bernoulli && standard_->follows_memory_order();
  }
  bool needs_host() const override { return standard_->needs_host(); }
  void require_usable(std::string_view function, Device device) const override {
    for (const Source* source : sources()) source->require_usable(function, device);
  }
  std::int64_t bytes_kept() const override {
    std::int64_t bytes = 0;
    for (const Source* source : sources())
      bytes += std::min(source->bytes_kept(), INT64_MAX - bytes);
    return bytes;
  }
  void release() const override { std::ranges::for_each(sources(), &Source::release); }

 private:
  /// Without gaps in the order of the values.
  Shape box_in_order(const Shape& sizes, std::int64_t most, const Arrangement& whole) const {
    const Shape order =
        memory_order(follows_memory_order() ? whole.strides : row_major_strides(sizes));
    Shape extent = sizes;
    for (std::size_t i = order.size(); i-- > 0; most /= extent[order[i]])
      extent[order[i]] = std::clamp<std::int64_t>(most, 1, sizes[order[i]]);
    return extent;
  }

  /// As for bernoulli of a Tensor, the engine decides how wide the uniforms are.
  [[gnu::noinline]] void fill_tile(const Destination& to, const Box& box, void* place,
                                   void* scratch, const Memory& first, const Memory& second) const {
    const bool counts = varying_.kind == Varying::Kind::poisson;
    const Memory out{place, to.memory.dtype, box.extent, to.memory.strides};
    const Ingredients from{
        {scratch, varying_.standard_dtype, box.extent, strides_in_order(box.extent, out.strides)},
        first,
        second,
        counts ? static_cast<const KeyedSource&>(*standard_).key() : Key{}};
    if (!counts) standard_->fill({to.executor, from.standard, box.offset, as_standard(to.whole)});
    combine(varying_, from, {to.executor, out, box.offset, to.whole});
  }

  void choose_units(const EngineRow& engine) {
    if (varying_.kind != Varying::Kind::bernoulli) return;
    Distribution units = units_for_chances(engine, varying_.first.recipe.value().dtype());
    // Without a kernel to launch, PyTorch moves its generator no more than for any empty tensor.
    units.against_chances = !varying_.is_empty;
    varying_.standard_dtype = units.dtype;
    standard_ = draw_source(units);
  }

  Arrangement as_standard(Arrangement tensor) const {
    tensor.dtype = varying_.standard_dtype;
    // Chances get their uniforms in row-major order, wherever the results go.
    if (varying_.kind == Varying::Kind::bernoulli) tensor.follow(row_major_strides(tensor.sizes));
    return tensor;
  }

  std::vector<const Source*> sources() const {
    std::vector<const Source*> all{standard_.get()};
    for (const Term* term : {&varying_.first, &varying_.second}) {
      if (term->recipe) all.push_back(term->recipe->plan().source.get());
    }
    return all;
  }

  Varying varying_;
  std::unique_ptr<Source> standard_;
};

}  // namespace

std::unique_ptr<Source> varying_source(const Varying& varying, std::unique_ptr<Source> standard) {
  return std::make_unique<VaryingSource>(varying, std::move(standard));
}

}  // namespace kindling::detail
