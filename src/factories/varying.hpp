// Distributions whose parameters are tensors or recipes, and so differ from element to element.

#pragma once

#include <kindling/factories/recipe.hpp>
#include <optional>

#include "factories/catalog.hpp"
#include "factories/recipe.hpp"
#include "loops/destination.hpp"
#include "random/key.hpp"

namespace kindling::detail {

/// One of its parameters, and the values that this may take.
struct Term {
  std::string_view name;
  double number = 0;
  std::optional<Recipe> recipe{};
  double least = 0;
  double greatest = 0;
  /// The result's dtype, if that is what limits the range.
  std::optional<DType> limited_by{};

  /// Throws for a value that is out of that range.
  [[noreturn]] void refuse(std::string_view function, double value) const;
};

struct Varying {
  enum class Kind : std::uint8_t { normal, log_normal, bernoulli, poisson };

  Kind kind;
  /// For messages.
  std::string_view factory;
  /// The mean, chance or rate, and the deviation.
  Term first;
  Term second{};
  /// Of the standard values.
  DType standard_dtype = float32;
  /// Of a bernoulli: whether it has no elements.
  bool is_empty = false;
};

/// `standard` gives the values for a mean of 0 and a deviation of 1, or the key of a poisson.
std::unique_ptr<Source> varying_source(const Varying& varying,
                                       std::unique_ptr<Source> standard = {});

/// Throws unless all of the memory is in the term's range. It waits for a GPU.
void require_in_range(std::string_view function, const Term& term, Executor executor,
                      const Memory& values);

// The rest is in inputs.cpp.

/// The first device among a call's tensors that is not the host, or else the host, if it has any.
std::optional<Device> device_of_inputs(const Call& call);

/// The call with its tensors as recipes, for a result on that device or, without one, for a recipe.
/// They are copied if need be, or if `may_change`.
Call with_recipes(Call call, std::optional<Device> device, bool may_change);

/// That of the floating-point recipes among the arguments, or else the default.
DType dtype_of_inputs(const Arguments& arguments);

bool has_input(const Plan& plan);

/// Throws if it leaves the range. Of a large recipe, that is found only when the box is made.
Term checked_term(const Plan& plan, std::size_t place, double least, double greatest,
                  std::optional<DType> limited_by = {});

/// Gives the plan a source that applies its mean, at this place, and the deviation after it.
void scale_and_shift(Plan& plan, std::size_t place, Varying::Kind kind, DType standard_dtype,
                     std::unique_ptr<Source> standard);

/// Not in the catalog, since no deck or function makes one by itself.
const Factory& given_values();

/// It shares the strided tensor's memory, which must not change while the recipe is in use.
Recipe recipe_of(const Tensor& tensor);
/// The tensor of such a recipe, or else null.
const Tensor* given_tensor(const Recipe& recipe);

}  // namespace kindling::detail
