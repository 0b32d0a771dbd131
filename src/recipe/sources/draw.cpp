// The source of the factories that draw each element from a distribution.

#include "fill/constant.hpp"
#include "random/draws.hpp"
#include "random/generator.hpp"
#include "recipe/random_source.hpp"
#include "recipe/sources.hpp"

namespace kindling::detail {
namespace {

class DrawSource : public RandomSource {
 public:
  explicit DrawSource(const Distribution& distribution) : distribution_(distribution) {}

  void require_engine(std::string_view function, const EngineRow& engine,
                      const Arrangement& tensor) const override {
    if (is_complex(tensor.dtype))
      require_ability(function, engine, &EngineRow::draws_complex, "PyTorch's complex values");
  }
  void bind(const Generator& generator, const Arrangement& tensor) override {
    ticket_ = LockedState(generator)->take_draw(distribution_, tensor);
  }
  void fill(const Destination& to) const override { ticket_->draw(distribution_, to); }
  void fill_rows(const RowDestination& to) const override { ticket_->draw_rows(distribution_, to); }
  std::optional<Draws> draws() const override {
    if (distribution_.needs_finishing()) return std::nullopt;
    require_kernel_keys(ticket_->row());
    return draws_from(distribution_, ticket_->key());
  }
  std::optional<double> fraction_in(const Bin& bin) const override {
    return mass_in(bin, distribution_);
  }

 private:
  Distribution distribution_;
};

class PaddedSource final : public DrawSource {
 public:
  PaddedSource(const Distribution& distribution, std::int64_t row)
      : DrawSource(distribution), row_(row) {}

  void fill(const Destination& to) const override {
    DrawSource::fill(to);
    Shape index = Shape::filled(to.offset.size(), 0);
    index[0] = row_ - to.offset[0];
    if (index[0] < 0 || index[0] >= to.memory.sizes[0]) return;
    Memory row{address_in(to.memory, index), to.memory.dtype, to.memory.sizes, to.memory.strides};
    row.sizes[0] = 1;
    fill_constant(to.executor, row, {});
  }
  void fill_rows(const RowDestination& to) const override {
    fill_rows_through_host(to, [&](const Destination& box) { fill(box); });
  }
  std::optional<Draws> draws() const override { return std::nullopt; }

 private:
  std::int64_t row_;
};

}  // namespace

std::unique_ptr<Source> padded_source(const Distribution& distribution, std::int64_t row) {
  return std::make_unique<PaddedSource>(distribution, row);
}

std::unique_ptr<Source> draw_source(const Distribution& distribution) {
  return std::make_unique<DrawSource>(distribution);
}

}  // namespace kindling::detail
