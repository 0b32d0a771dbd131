#include "app/job_request.hpp"

#include <filesystem>

#include "app/deck_text.hpp"
#include "distributed/grid.hpp"
#include "factories/table.hpp"

namespace kindling::app {
namespace {

using Mode = JobRequest::Mode;

void copy_flag(const Command& command, const std::string& flag, Fields& to, const std::string& key,
               const char* value = nullptr) {
  const Field* field = command.flags.find(flag);
  if (field == nullptr) return;
  to.by_key[key] = value != nullptr ? Field{field->where, {value}} : *field;
}

/// `arange 10` gives just what is required; more operands are the parameters in order.
void assign_operands(const Command& command, const detail::Factory& factory, Fields& tensor) {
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

/// A subcommand is a deck of one tensor.
RawDeck deck_of_flags(const Command& command) {
  const detail::Factory& factory = detail::factory_named(command.name);
  Fields tensor{"command line",
                {{"name", {"--name", {"tensor"}}}, {"factory", {command.name, {command.name}}}}};
  if (factory.random) tensor.by_key["stream"] = {"--stream", {"false"}, false, true};
  for (const char* key :
       {"name", "dtype", "layout", "memory_format", "requires_grad", "pin_memory", "stream"})
    copy_flag(command, key, tensor, key);
  for (const auto& parameter : factory.parameters)
    copy_flag(command, std::string(parameter.name), tensor, std::string(parameter.name));
  if (detail::is_like(command.name)) {
    if (command.operands.size() != 1) fail(command.name, "expected one input, FILE:/DATASET");
    tensor.by_key["input"] = {command.name, command.operands};
  } else if (factory.sized) {
    tensor.by_key["size"] = {command.name + ": size", command.operands, true};
  } else {
    assign_operands(command, factory, tensor);
  }
  return {.top = {}, .io = {}, .tensors = {tensor}};
}

void apply_job_flags(const Command& command, RawDeck& deck) {
  for (const std::string& setting : command.settings) apply_setting(deck, setting);
  for (const char* key : {"seed", "engine", "output", "device"})
    copy_flag(command, key, deck.top, key);
  for (const char* key : {"grid", "write_constants"}) copy_flag(command, key, deck.io, key);
  copy_flag(command, "no_sync", deck.io, "sync", "false");
  const std::string level = deck.io.text("compression").value_or("");
  if (level.size() != 1 || level == "0")
    copy_flag(command, "compress", deck.io, "compression", "true");
}

void refuse_flags(const Command& command, std::initializer_list<const char*> flags,
                  std::string_view why) {
  for (const char* flag : flags) {
    if (const Field* field = command.flags.find(flag)) fail(field->where, why);
  }
}

std::pair<std::int64_t, std::int64_t> parse_as_rank(const std::string& text) {
  const auto parts = split(text, "/");
  const std::int64_t rank = parts.size() == 2 ? parse_integer(parts[0]) : -1;
  if (rank < 0 || rank >= parse_integer(parts[1]) || parse_integer(parts[1]) > INT32_MAX) {
    throw Error(concat("expected R/N with 0 <= R < N < 2^31, got ", in_quotes(text)));
  }
  return {rank, parse_integer(parts[1])};
}

void require_hdf5_name(const std::string& output) {
  const std::string extension =
      detail::plain_name(std::filesystem::path(output).extension().string());
  for (const char* other : {".pt", ".pth", ".npy", ".npz", ".safetensors"}) {
    if (extension == other)
      fail(output, "Kindling writes HDF5, which a file named ", other, " would hide; name it .h5");
  }
  if (extension == ".partial" || extension == ".journal")
    fail(output, "name the finished file; Kindling adds ", extension, " by itself");
  if (output.empty() || output == "-" || output.find('\0') != std::string::npos)
    fail("output", "expected the name of a file, got ", in_quotes(output));
}

void choose_mode(const Command& command, int ranks, JobRequest& request) {
  const bool discards = command.has("discard") || request.as_rank;
  if (discards) request.mode = Mode::discard;
  if (!discards && request.deck.output) request.mode = Mode::write;
  if (command.has("force"))
    refuse_flags(command, {"resume"}, "contradicts --force: one continues what the other discards");
  if (request.dry_run)
    refuse_flags(command, {"report"}, "--dry-run writes nothing, so there is no report");
  if (request.as_rank && ranks > 1) fail("--as-rank", "is for one process, but there are ", ranks);
  if (request.dry_run && !discards) return;
  if (request.mode != Mode::write) {
    refuse_flags(command, {"output", "force", "resume", "compress", "no_sync", "xdmf"},
                 discards ? "has no meaning with --discard or --as-rank, which write no file"
                          : "needs an output; add -o FILE");
  }
  if (request.mode != Mode::print) return;
  if (command.name == "run")
    fail("run", "needs an output: -o FILE, output = \"FILE\" in the deck, or --discard");
  refuse_flags(command, {"report", "grid", "time_limit", "write_constants"},
               "has no meaning when only printing; add -o FILE or --discard");
}

}  // namespace

JobRequest read_request(const Command& command, const detail::Team& team) {
  JobRequest request;
  std::string text;
  team.agree([&] {
    if (command.name != "run") return;
    if (command.operands.size() != 1)
      fail("run", "expected one deck, got ", command.operands.size());
    request.deck_file = command.operands[0];
    if (team.is_first()) text = read_deck_text(request.deck_file);
  });
  text = team.broadcast(text);
  team.agree([&] {
    RawDeck raw =
        command.name == "run" ? parse_deck(request.deck_file, text) : deck_of_flags(command);
    apply_job_flags(command, raw);
    request.deck = read_deck(raw);
    request.deck.io.force = command.has("force");
    request.deck.io.resume = command.has("resume");
    request.dry_run = command.has("dry_run");
    request.quiet = command.has("quiet");
    request.report = command.flags.text("report");
    request.time_limit = command.flags.read("time_limit", parse_duration);
    request.as_rank = command.flags.read("as_rank", parse_as_rank);
    choose_mode(command, team.size(), request);
    if (const Field* grid = raw.io.find("grid")) {
      located(grid->where, [&] {
        detail::require_grid_of("grid", request.deck.io.grid,
                                request.as_rank ? request.as_rank->second : team.size());
      });
    }
    if (request.mode != Mode::write) return;
    request.output = request.deck.output.value_or("");
    require_hdf5_name(request.output);
    if (command.has("xdmf"))
      request.xdmf = std::filesystem::path(request.output).replace_extension(".xdmf");
  });
  team.require_same("command line", "what to do",
                    concat(static_cast<int>(request.mode), request.dry_run,
                           request.deck.seed.has_value(), ' ', request.output));
  return request;
}

}  // namespace kindling::app
