// Combines a deck with the flags, and refuses flags that contradict each other.

#include "deck/job_request.hpp"

#include "core/text.hpp"
#include "deck/flags.hpp"
#include "deck/tables.hpp"
#include "deck/value.hpp"
#include "distributed/partition.hpp"
#include "hdf5/write_file.hpp"
#include "hdf5/xdmf.hpp"

namespace kindling::detail {
namespace {

using Mode = JobRequest::Mode;

void refuse_flags(const Command& command, std::initializer_list<const char*> flags,
                  std::string_view why) {
  for (const char* flag : flags) {
    if (const RawValue* setting = command.flags.find(flag)) fail(setting->where, why);
  }
}

RankAndSize parse_as_rank(const std::string& text) {
  const auto parts = split(text, "/");
  const std::int64_t rank = parts.size() == 2 ? parse_integer(parts[0]) : -1;
  if (rank < 0 || rank >= parse_integer(parts[1]) || parse_integer(parts[1]) > INT32_MAX) {
    throw Error(concat("expected R/N with 0 <= R < N < 2^31, got ", in_quotes(text)));
  }
  return {rank, parse_integer(parts[1])};
}

bool has_digests(const DeckTables& tables) {
  const auto has_digest = [](const RawTable& table) { return table.find("digest") != nullptr; };
  return has_digest(tables.top) || std::ranges::any_of(tables.tensors, has_digest);
}

void choose_mode(const Command& command, int ranks, JobRequest& request) {
  const bool discards = command.has("discard") || request.as_rank;
  if (discards) request.mode = Mode::discard;
  if (!discards && request.deck.output) request.mode = Mode::write;
  if (command.has("force"))
    refuse_flags(command, {"resume"}, "contradicts --force: one continues what the other discards");
  if (command.has("resume"))
    refuse_flags(command, {"repeat"}, "contradicts --resume: it times whole jobs");
  if (request.dry_run)
    refuse_flags(command, {"report"}, "--dry-run writes nothing, so there is no report");
  if (request.as_rank && ranks > 1) fail("--as-rank", "is for one process, but there are ", ranks);
  if (request.dry_run && !discards) return;
  if (request.mode != Mode::write) {
    const char* why = discards ? "has no meaning with --discard or --as-rank, which write no file"
                               : "needs an output; add -o FILE";
    refuse_flags(command, {"output", "resume", "compress", "no_sync", "xdmf", "method", "files"},
                 why);
    if (!request.report) refuse_flags(command, {"force"}, why);
  }
  if (request.mode != Mode::print) return;
  if (command.name == "run")
    fail("run", "needs an output: -o FILE, output = \"FILE\" in the deck, or --discard");
  refuse_flags(command, {"report", "repeat", "grid", "time_limit", "write_constants"},
               "has no meaning when only printing; add -o FILE or --discard");
}

}  // namespace

JobRequest read_request(const Command& command, const Communicator& communicator) {
  JobRequest request;
  std::string text;
  communicator.throw_on_all_if_any_fails([&] {
    if (command.name != "run") return;
    if (command.operands.size() != 1)
      fail("run", "expected one deck, got ", command.operands.size());
    request.deck_file = command.operands[0];
    if (communicator.is_root()) text = read_deck_text(command.operands[0]);
  });
  text = communicator.broadcast(text);
  communicator.throw_on_all_if_any_fails([&] {
    DeckTables tables =
        request.deck_file ? parse_deck(*request.deck_file, text) : deck_of_flags(command);
    if (has_digests(tables) && (!command.overrides.empty() || command.has("seed") ||
                                command.has("engine") || command.has("card")))
      request.as_saved = tables;
    apply_job_flags(command, tables);
    request.deck = read_deck(tables);
    request.deck.io.force = command.has("force");
    request.deck.io.resume = command.has("resume");
    request.dry_run = command.has("dry_run");
    request.quiet = command.has("quiet");
    request.report = command.flags.text("report");
    request.repeats = command.flags.read("repeat", parse_positive).value_or(1);
    request.time_limit = command.flags.read("time_limit", parse_duration);
    request.as_rank = command.flags.read("as_rank", parse_as_rank);
    choose_mode(command, communicator.size(), request);
    if (const RawValue* grid = tables.io.find("grid")) {
      located(grid->where, [&] {
        require_grid_of("grid", request.deck.io.grid,
                        request.as_rank ? request.as_rank->ranks : communicator.size());
      });
    }
    if (request.mode != Mode::write) return;
    const std::string& output = request.output.emplace(request.deck.output.value());
    require_hdf5_name(output, request.deck.io);
    if (command.has("xdmf")) request.xdmf = xdmf_path(output);
  });
  communicator.require_same(
      "command line", "what to do",
      concat(static_cast<int>(request.mode), request.dry_run, request.deck.seed.has_value(), ' ',
             request.repeats, ' ', request.output.value_or("")));
  return request;
}

}  // namespace kindling::detail
