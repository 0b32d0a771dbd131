// What Kindling's message must say for each cause.

#include "causes.hpp"

#include "expectations.hpp"

namespace conformance {

void require_cause(const std::string& cause, const std::string& message) {
  static const std::map<std::string, std::vector<std::string_view>> phrases = {
      {"value_overflow", {"holds, got", "cannot hold every integer"}},
      {"unsupported_dtype",
       {", got dtype ", "not defined for", "floating-point or complex dtype, got"}},
      {"size_overflow", {"overflows that"}},
      {"unsupported_layout",
       {"can have layout", "cannot change the layout", "sparse_csr needs at least 2"}},
      {"negative_size", {"not negative"}},
      {"grad_needs_float", {"requires_grad needs a floating-point"}},
      {"bound_outside_dtype", {"expected a range that"}},
      {"out_requires_grad", {"out requires grad"}},
      {"out_dtype_mismatch", {"dtype is "}},
      {"out_layout_mismatch", {"layout is "}},
      {"out_device_mismatch", {"device is "}},
      {"memory_format_rank", {"dimensions, got size"}},
      {"memory_format_needs_strided", {"needs layout strided"}},
      {"saved_tensor_modified", {"saved was changed in place"}},
      {"empty_range", {"expected low < high", "cannot tell the bounds"}},
      {"overlapping_write", {"elements that share memory"}},
      {"shape_mismatch",
       {"broadcast", "cannot be multiplied", "does not fit a tensor",
        "expected a gradient of size"}},
      {"inplace_on_leaf", {"leaf that requires grad"}},
      {"zero_step", {"a step other than 0"}},
      {"step_sign", {"does not lead from"}},
      {"graph_freed", {"freed the tensors"}},
      {"non_finite_bound", {"expected finite bounds"}},
      {"no_graph", {"has no graph"}},
      {"negative_std", {"std that is not negative"}},
      {"dim_out_of_range", {"expected a dimension in"}},
      {"backward_needs_scalar", {"expected a scalar"}},
      {"result_dtype", {"which a tensor of"}},
      {"wrong_rank", {"dimensions, got size"}},
      {"sizes_differ", {"sizes that differ only", "expected one size"}},
      {"no_view", {"has no view of shape"}},
      {"dims_reversed", {"comes after end_dim"}},
      {"index_out_of_range", {"expected an index in"}},
      {"nothing_to_reduce", {"no element to choose"}},
      {"groups_do_not_divide", {"groups that divide"}},
      {"sparse_result_left_empty", {"can have layout", "cannot change the layout"}},
      {"negative_size_called_overflow", {"not negative"}},
      {"overlap_not_detected", {"elements that share memory"}},
      {"single_element_overflow", {"holds, got"}},
      {"dtype_check_skipped", {", got dtype "}},
      {"memory_format_not_offered", {"dimensions, got size"}},
      {"pinning_depends_on_build", {"pin_memory needs device cpu"}},
  };
  const auto found = phrases.find(cause);
  if (found == phrases.end()) throw NotUnderstood("unknown cause " + cause + " for: " + message);
  for (const std::string_view phrase : found->second) {
    if (message.find(phrase) != std::string::npos) return;
  }
  throw Mismatch("expected an error for " + cause + ", got: " + message);
}

}  // namespace conformance
