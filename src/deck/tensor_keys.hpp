// The keys of a tensor's table: which it may have, and its factory's arguments.

#pragma once

#include "base/function_ref.hpp"
#include "deck/deck.hpp"

namespace kindling::detail {

std::string_view function_of(const Settings& settings);
/// Of a tensor or an alias.
void require_known_keys(const Settings& settings);

/// Sets the spec's arguments and references. `resolve` advances the ranges in a name.
void read_arguments(const Settings& settings, FunctionRef<std::string(const std::string&)> resolve,
                    bool is_stored, TensorSpec& spec);

/// `spacing` or `origin`: the table's own, or else the one at the top.
GridSetting read_grid(const Settings& settings, const Settings& top, const std::string& key);

}  // namespace kindling::detail
