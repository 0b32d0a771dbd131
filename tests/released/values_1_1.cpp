// Prints a line of hashes for the factories, fields and engine that release 1.1.0 added.
// data/values_1_1.txt is what that release printed.

#include "cases.hpp"

namespace released {
namespace {

using In = const recipe::RandomOptions&;

kd::Recipe row(double first, double last) {
  return recipe::linspace(first, last, matrix[1], {.dtype = kd::float32});
}

kd::Recipe column(double low, double high) {
  return recipe::uniform(low, high, {matrix[0], 1},
                         {.generator = kd::Generator(3), .dtype = kd::float64});
}

std::vector<Case> factories() {
  return {
      {"logspace", false, [](In in) { return recipe::logspace(0, 2, 4001, plain(in)); }},
      {"logspace.base", false, [](In in) { return recipe::logspace(6, 0, 999, 2.1, plain(in)); }},
      {"log_normal", true, [](In in) { return recipe::log_normal(0.3, 0.9, matrix, in); }},
      {"exponential", true, [](In in) { return recipe::exponential(0.7, matrix, in); }},
      {"poisson.few", true, [](In in) { return recipe::poisson(3.5, matrix, in); }},
      {"poisson.many", true, [](In in) { return recipe::poisson(700.0, matrix, in); }},
      {"normal.varying", true,
       [](In in) { return recipe::normal(row(-3, 3), column(0, 2), matrix, in); }},
      {"normal.tensor", true,
       [](In in) { return recipe::normal(0.5, row(0, 2).materialize(), matrix, in); }},
      {"log_normal.varying", true,
       [](In in) { return recipe::log_normal(column(-1, 1), row(0.1, 1), matrix, in); }},
      {"bernoulli.varying", true, [](In in) { return recipe::bernoulli(row(0, 1), matrix, in); }},
      {"bernoulli.double", true, [](In in) { return recipe::bernoulli(column(0, 1), matrix, in); }},
      {"poisson.varying", true, [](In in) { return recipe::poisson(row(0, 40), matrix, in); }},
  };
}

/// Between them they have every kind of tap, and every spacing of the parts.
std::vector<Case> fields() {
  constexpr auto exponential = kd::Covariance::exponential;
  constexpr auto matern = kd::Covariance::matern;
  const kd::Shape cube{9, 14, 37};
  return {
      field("field.line", {700}, {.len_scale = 12}),
      field("field.white", {20, 31}, {.len_scale = {0.1, 1.0}}),
      field("field.gaussian", cube, {.len_scale = {1.0, 3.0, 40.0}, .mean = 2, .std = 0.5}),
      field("field.exponential", cube, {.model = exponential, .len_scale = 4}),
      field("field.rough", {20, 31}, {.model = matern, .nu = 0.3, .len_scale = 5}),
      field("field.matern", {20, 31}, {.model = matern, .nu = 1.5, .len_scale = 5}),
      field("field.smooth", {20, 31}, {.model = matern, .nu = 4, .len_scale = 5}),
      field("field.smoother", {20, 31}, {.model = matern, .nu = 12, .len_scale = 5}),
      field("field.smoothest", {20, 31}, {.model = matern, .nu = 25, .len_scale = 5}),
      field("field.periodic", cube, {.len_scale = {1.0, 3.0, 5.0}, .periodic = true}),
      field("field.channel", {20, 31},
            {.model = exponential, .len_scale = 5, .periodic = {false, true}}),
      field("field.lognormal", cube,
            {.len_scale = 0.6, .mean = -27, .lognormal = true, .spacing = {0.2, 0.1, 0.1}}),
      field("field.varying", matrix, {.len_scale = 3, .mean = row(0, 1), .std = column(0, 2)}),
  };
}

/// These need the whole matrix, and so have no recipe.
void print_initialisers(kd::Engine engine) {
  for (const kd::DType dtype : {kd::bfloat16, kd::float32, kd::float64}) {
    const kd::Generator generator(5, engine);
    const kd::Tensor weights = kd::empty({19, 31}, {.dtype = dtype, .device = "cpu"});
    const auto hash = [&] { return hash_of(weights.data_ptr(), weights.nbytes()); };
    kd::init::orthogonal_(weights, 1.5, {generator});
    std::cout << "orthogonal_ " << engine << ' ' << dtype << ' ' << hash() << '\n';
    kd::init::sparse_(weights, 0.3, 0.1, {generator});
    std::cout << "sparse_ " << engine << ' ' << dtype << ' ' << hash() << '\n';
  }
}

void print_lines() {
  for (const Case& each : cases_of_1_0()) {
    for (const kd::DType dtype : kd::all_dtypes) {
      if (each.random) print_line(each, kd::Engine::philox, dtype);
    }
  }
  for (const Case& each : factories()) {
    for (const kd::DType dtype : kd::all_dtypes) {
      print_line(each, kd::Engine::xorshift64, dtype);
      if (!each.random) continue;
      print_line(each, kd::Engine::mt19937, dtype);
      print_line(each, kd::Engine::philox, dtype);
    }
  }
  for (const Case& each : fields()) {
    for (const kd::DType dtype : {kd::float32, kd::float64})
      print_line(each, kd::Engine::xorshift64, dtype);
  }
  print_initialisers(kd::Engine::xorshift64);
  print_initialisers(kd::Engine::mt19937);
}

}  // namespace
}  // namespace released

int main(int argc, char** argv) { return released::print_table(argc, argv, released::print_lines); }
