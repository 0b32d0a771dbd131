// Materialising a box of a plan: the only way in which values are made.

#pragma once

#include "backend/allocation.hpp"
#include "recipe/plan.hpp"

namespace kindling::detail {

/// Throws unless the memory has the plan's dtype and can hold its values, and the executor can make
/// them.
void require_fillable(std::string_view function, Executor executor, const Memory& memory,
                      const Plan& plan);

/// The box must be valid, and the memory have its extent and the plan's dtype. For `empty`, the
/// memory is left as it is.
void materialize(Executor executor, const Memory& memory, const Plan& plan, const Box& box);
/// The same, but with the zeros that a file stores for `empty`.
void materialize_as_stored(Executor executor, const Memory& memory, const Plan& plan,
                           const Box& box, const MadeInput* input = nullptr);

void fill_tensor(const Tensor& tensor, const Plan& plan, const Box& box);

/// A tensor that can take the plan's values; a sparse one is complete already.
Tensor allocate_for(const Plan& plan, const Shape& sizes, const Shape& strides,
                    Placement placement);
/// Whether each of its bytes is zero.
bool is_all_zero(const Plan& plan);
/// Fills a tensor from allocate_for with a box of the plan.
void fill_new(const Tensor& tensor, const Plan& plan, const Box& box);

/// Has a source let go of what it keeps between boxes, once a series of them is over.
class Series {
 public:
  explicit Series(const Plan& plan) : source_(*plan.source) {}
  Series(const Series&) = delete;
  Series& operator=(const Series&) = delete;
  ~Series() { source_.release(); }

 private:
  const Source& source_;
};

}  // namespace kindling::detail
