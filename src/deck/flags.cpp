// Puts flags and operands under their keys.

#include "deck/flags.hpp"

#include <algorithm>

#include "base/names.hpp"
#include "deck/operands.hpp"
#include "factories/catalog.hpp"

namespace kindling::detail {
namespace {

void copy_flag(const Command& command, const std::string& flag, Settings& to,
               const std::string& key, const char* value = nullptr) {
  const Setting* setting = command.flags.find(flag);
  if (setting == nullptr) return;
  to.by_key[key] = value != nullptr ? Setting{setting->where, {value}} : *setting;
}

/// `arange 10` gives just what is required; more operands are the parameters in order.
void assign_operands(const Command& command, const Factory& factory, Settings& tensor) {
  std::vector<std::string> open;
  std::vector<std::string> required;
  for (const auto& parameter : factory.parameters) {
    if (tensor.find(std::string(parameter.name)) != nullptr) continue;
    open.emplace_back(parameter.name);
    if (parameter.required()) required.emplace_back(parameter.name);
  }
  if (command.operands.size() > open.size())
    fail(command.name, "expected at most ", open.size(), " values, got ", command.operands.size());
  const auto& keys = command.operands.size() <= required.size() ? required : open;
  for (std::size_t i = 0; i < command.operands.size(); ++i)
    tensor.by_key[keys[i]] = {command.name, {command.operands[i]}};
}

}  // namespace

DeckTables deck_of_flags(const Command& command) {
  const Factory& factory = factory_named(command.name);
  if (!is_like(command.name)) refuse_ambiguous_operands(command, factory);
  Settings tensor{"command line",
                  {{"name", {"--name", {"tensor"}}}, {"factory", {command.name, {command.name}}}}};
  if (factory.random) tensor.by_key["stream"] = {"--stream", {"false"}, false, true};
  for (const char* key : {"name", "dtype", "layout", "memory_format", "requires_grad", "pin_memory",
                          "stream", "spacing", "origin", "attributes"})
    copy_flag(command, key, tensor, key);
  for (const auto& parameter : factory.parameters)
    copy_flag(command, std::string(parameter.name), tensor, std::string(parameter.name));
  if (is_like(command.name)) {
    if (command.operands.size() != 1) fail(command.name, "expected one input, FILE:/DATASET");
    tensor.by_key["input"] = {command.name, command.operands};
  } else if (factory.sized) {
    tensor.by_key["size"] = {command.name + ": size", command.operands, true};
  } else {
    assign_operands(command, factory, tensor);
  }
  return {.top = {}, .io = {}, .tensors = {tensor}};
}

void apply_job_flags(const Command& command, DeckTables& deck) {
  for (const std::string& assignment : command.overrides) apply_override(deck, assignment);
  for (const char* key : {"seed", "engine", "card", "output", "device"})
    copy_flag(command, key, deck.top, key);
  for (const char* key : {"grid", "write_constants"}) copy_flag(command, key, deck.io, key);
  copy_flag(command, "no_sync", deck.io, "sync", "false");
  const std::string level = deck.io.text("compression").value_or("");
  // By itself, --compress keeps the deck's level.
  if (level.size() != 1 || level == "0" || command.flags.text("compress") != "true")
    copy_flag(command, "compress", deck.io, "compression");
}

}  // namespace kindling::detail
