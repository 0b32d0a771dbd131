// The source of randperm.

#include "random/generator.hpp"
#include "recipe/random_source.hpp"
#include "recipe/sources.hpp"

namespace kindling::detail {
namespace {

class PermutationSource final : public RandomSource {
 public:
  explicit PermutationSource(std::int64_t size) : size_(size) {}

  void require_engine(std::string_view function, const EngineRow& engine,
                      const Arrangement& /*tensor*/) const override {
    require_ability(function, engine, &EngineRow::permutes, "PyTorch's permutations");
  }
  void bind(const Generator& generator, const Arrangement& /*tensor*/) override {
    ticket_ = LockedState(generator)->take_permutation(size_);
  }
  void fill(const Destination& to) const override { ticket_->permute(to); }
  void fill_rows(const RowDestination& to) const override { ticket_->permute_rows(to); }
  std::optional<double> fraction_in(const Bin& bin) const override {
    return integer_mass_in(bin, 0, static_cast<double>(size_));
  }
  std::int64_t bytes_kept() const override { return ticket_->bytes_kept_to_permute(size_); }

 private:
  std::int64_t size_;
};

}  // namespace

std::unique_ptr<Source> permutation_source(std::int64_t size) {
  return std::make_unique<PermutationSource>(size);
}

}  // namespace kindling::detail
