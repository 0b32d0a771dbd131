// Prints a line of hashes for the factory and fields that release 1.2.0 added.
// data/values_1_2.txt is what that release printed.

#include "cases.hpp"

namespace released {
namespace {

/// On both sides of the origin, and many lengths from it.
kd::Recipe scattered(std::int64_t coordinates) {
  return recipe::uniform(-300, 900, {3, 67, coordinates},
                         {.generator = kd::Generator(3), .dtype = kd::float64});
}

std::vector<Case> fields() {
  constexpr auto exponential = kd::Covariance::exponential;
  constexpr auto matern = kd::Covariance::matern;
  const kd::Shape plane{20, 31, 2};
  const kd::Shape cube{9, 14, 21, 3};
  const kd::Recipe fading =
      recipe::uniform(0, 2, {14, 1, 1}, {.generator = kd::Generator(3), .dtype = kd::float64});
  return {
      field("solenoidal.plane", plane, {.len_scale = 4, .solenoidal = true}),
      field("solenoidal.short", plane,
            {.model = matern, .nu = 0.2, .spacing = {1.0, 0.25}, .solenoidal = true}),
      field("solenoidal.periodic", cube, {.len_scale = 2, .periodic = true, .solenoidal = true}),
      field("solenoidal.von_karman", cube,
            {.model = matern, .nu = 1.0 / 3, .len_scale = 5, .solenoidal = true}),
      field("solenoidal.streaks", cube,
            {.model = matern,
             .nu = 2.5,
             .len_scale = {0.5, 0.5, 3.0},
             .spacing = {0.2, 0.1, 0.3},
             .solenoidal = true}),
      field("solenoidal.channel", cube,
            {.len_scale = 2,
             .mean = kd::tensor({1.0, 0.0, -0.5}),
             .std = fading,
             .periodic = {true, false, true},
             .solenoidal = true}),
      field("angles.plane", {20, 31}, {.model = exponential, .len_scale = {9, 2}, .angles = {-4}}),
      field("angles.cube", {5, 6, 17},
            {.len_scale = {0.9, 0.3, 0.2}, .spacing = {0.2, 0.1, 0.1}, .angles = {0.5, -0.1, 2}}),
      field("points.line", {}, {.model = exponential, .len_scale = 40, .points = scattered(1)}),
      field("points.plane", {},
            {.model = matern, .nu = 0.3, .len_scale = {90, 30}, .points = scattered(2)}),
      field("points.smooth", {}, {.model = matern, .nu = 25, .points = scattered(2)}),
      field("points.lognormal", {},
            {.model = matern,
             .nu = 1.5,
             .len_scale = {90, 30, 2},
             .mean = -27,
             .std = 0.5,
             .lognormal = true,
             .angles = {0.5, 0.1, -1},
             .points = scattered(3)}),
  };
}

void print_lines() {
  const Case embedding{"embedding", true, [](const recipe::RandomOptions& in) {
                         return recipe::embedding(0.5, 2, 3, matrix, in);
                       }};
  for (const kd::DType dtype : kd::all_dtypes) {
    for (const auto engine : {kd::Engine::xorshift64, kd::Engine::mt19937, kd::Engine::philox})
      print_line(embedding, engine, dtype);
  }
  for (const Case& each : fields()) {
    for (const kd::DType dtype : {kd::float32, kd::float64})
      print_line(each, kd::Engine::xorshift64, dtype);
  }
}

}  // namespace
}  // namespace released

int main(int argc, char** argv) { return released::print_table(argc, argv, released::print_lines); }
