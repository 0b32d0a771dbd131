// Runs every *.jsonl file of cases recorded from PyTorch, on every device of the build.
// Usage: conformance FOLDER, or with the folder in $KINDLING_CONFORMANCE_DIR.
// data/README.md gives the format.

#include <filesystem>
#include <fstream>
#include <set>

#include "causes.hpp"
#include "expectations.hpp"

namespace conformance {
namespace {

/// The accidents of PyTorch that Kindling departs from, each listed in docs/pytorch.md. A case with
/// one of these labels must still behave as stated here.
enum class Departure : std::uint8_t { none, refuses, accepts };

Departure departure_for(const Json& step, const std::string& quirk) {
  static const std::set<std::string> refused = {"sparse_result_left_empty", "overlap_not_detected",
                                                "single_element_overflow"};
  static const std::set<std::string> matched = {"", "fraction_truncated",
                                                "negative_size_called_overflow"};
  const Json kwargs = step.value("kwargs", Json::object());
  if (refused.contains(quirk)) return Departure::refuses;
  if (matched.contains(quirk)) return Departure::none;
  if (quirk == "dtype_check_skipped")
    return step["fn"] == "linspace" ? Departure::none : Departure::refuses;
  if (quirk == "memory_format_not_offered") {
    const std::string format = kwargs.at("memory_format");
    const std::size_t rank = step.at("args").at(0).size();
    const bool fits = format == "contiguous_format" || (format == "channels_last" && rank == 4) ||
                      (format == "channels_last_3d" && rank == 5);
    return fits ? Departure::accepts : Departure::refuses;
  }
  if (quirk != "pinning_depends_on_build") throw NotUnderstood("unknown quirk " + quirk);
  const bool on_host = kwargs.value("device", "cpu") == "cpu" && kd::get_default_device().is_cpu();
  return on_host ? Departure::accepts : Departure::refuses;
}

void run_step(Steps& steps, const Json& step, const std::string& quirk, kd::Device device) {
  require_known_keys(step, {"id", "quirk", "fn", "args", "kwargs", "input", "out", "default_dtype",
                            "default_device", "as", "expected"});
  steps.prepare(step);
  const Departure departure = departure_for(step, step.value("quirk", quirk));
  const Json expected =
      departure == Departure::none ? step.value("expected", Json::object()) : Json::object();
  const bool must_fail = expected.contains("error") || departure == Departure::refuses;
  Result result;
  try {
    result = steps.call();
  } catch (const kd::Error& error) {
    if (!must_fail) throw;
    const std::string label = step.value("quirk", quirk);
    const bool has_own_cause =
        departure == Departure::refuses || label == "negative_size_called_overflow";
    return require_cause(has_own_cause ? label : expected.at("cause").get<std::string>(),
                         error.what());
  } catch (const DoesNotCompile&) {
    if (expected.value("cause", "") == "bad_argument") return;
    throw Mismatch("the call does not compile");
  }
  if (must_fail) throw Mismatch("expected an error, " + expected.value("cause", "on purpose"));
  if (steps.out() && !steps.out()->is_same(std::get<kd::Tensor>(result)))
    throw Mismatch("the result is not out");
  check_result(result, expected, device);
  if (step.contains("as")) steps.remember(step["as"], result);
}

bool passes(const std::string& line, kd::Device device) {
  std::string id = line.substr(0, 60);
  std::size_t done = 0;
  try {
    const Json parsed = Json::parse(line);
    id = parsed.at("id");
    kd::set_default_engine(kd::Engine::mt19937);
    kd::manual_seed(kd::Generator::default_seed);
    const bool has_steps = parsed.at("fn") == "steps";
    if (has_steps) require_known_keys(parsed, {"id", "quirk", "fn", "steps"});
    const Json all = has_steps ? parsed.at("steps") : Json::array({parsed});
    if (all.empty()) throw NotUnderstood("no steps");
    for (Steps steps(device); done < all.size(); ++done)
      run_step(steps, all[done], parsed.value("quirk", ""), device);
    return true;
  } catch (const std::exception& error) {
    std::cout << "FAILED " << id << " on " << device << ", step " << done << ": " << error.what()
              << '\n';
    return false;
  }
}

int run_folder(const std::filesystem::path& folder) {
  int counts[2] = {};
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".jsonl") continue;
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      if (line.find_first_not_of(" \r\t") == std::string::npos) continue;
      for (const kd::Device device : kd::available_devices())
        ++counts[passes(line, device) ? 0 : 1];
    }
  }
  std::cout << counts[0] << " passed, " << counts[1] << " failed\n";
  return counts[0] > 0 && counts[1] == 0 ? 0 : 1;
}

}  // namespace
}  // namespace conformance

int main(int argc, char** argv) try {
  const kindling::ScopeGuard guard(argc, argv);
  const char* folder = std::getenv("KINDLING_CONFORMANCE_DIR");
  if (folder == nullptr && argc != 2) throw std::invalid_argument("usage: conformance FOLDER");
  return conformance::run_folder(folder != nullptr ? folder : argv[1]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
