// A program written from the manual of release 1.0.0, with the calls that it shows.
// data/program_1_0.txt is what it printed then. Neither may be edited to suit a later release.

#include <cstdio>
#include <kindling/distributed.hpp>
#include <kindling/hdf5.hpp>
#include <kindling/kindling.hpp>
#include <kindling/kokkos.hpp>
#include <span>
#ifdef KINDLING_HAS_KOKKOS_SPARSE
#include <kindling/kokkos_sparse.hpp>
#endif

namespace {

namespace kd = kindling;

#define SHOW(...) std::cout << #__VA_ARGS__ << " = " << (__VA_ARGS__) << '\n'

template <class Exception, class Call>
bool throws(const Call& call) {
  try {
    call();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

void names() {
  for (const kd::DType dtype : kd::all_dtypes) {
    std::cout << dtype << ' ' << kd::element_size(dtype) << ' ' << kd::real_dtype(dtype) << ' '
              << kd::is_integer(dtype) << kd::is_unsigned(dtype) << kd::is_floating_point(dtype)
              << kd::is_complex(dtype) << (kd::parse_dtype(kd::name(dtype)) == dtype) << '\n';
  }
  for (const kd::DType dtype : {kd::bool_, kd::uint8, kd::uint16, kd::uint32, kd::uint64, kd::int8,
                                kd::int16, kd::int32, kd::int64, kd::float16, kd::bfloat16,
                                kd::float32, kd::float64, kd::complex64, kd::DType::complex128})
    SHOW(dtype);
  for (const kd::Layout layout : {kd::strided, kd::sparse_coo, kd::Layout::sparse_csr})
    SHOW(kd::parse_layout(kd::name(layout)));
  for (const kd::MemoryFormat format : {kd::contiguous_format, kd::preserve_format,
                                        kd::channels_last, kd::MemoryFormat::channels_last_3d})
    SHOW(kd::parse_memory_format(kd::name(format)));
  for (const kd::Engine engine : {kd::Engine::xorshift64, kd::Engine::mt19937,
                                  kd::Engine::xorshift64_pool, kd::Engine::xorshift1024_pool})
    std::cout << kd::parse_engine(kd::name(engine)) << '\n';
  SHOW(kd::promote_types(kd::int8, kd::uint8));
  SHOW(kd::dtype_of<std::complex<float>>);
  kd::set_default_dtype(kd::float64);
  SHOW(kd::get_default_dtype());
  kd::set_default_dtype(kd::float32);
  kd::set_default_device(kd::DeviceType::meta);
  SHOW(kd::get_default_device().is_meta());
  kd::set_default_device(std::string("cpu:0"));
  const kd::Device cpu = kd::available_devices().front();
  SHOW(cpu.str());
  SHOW(cpu.is_cpu() && !cpu.is_gpu() && cpu.type() == kd::DeviceType::cpu && cpu == "cpu");
  SHOW(cpu.type() != kd::DeviceType::cuda && cpu.type() != kd::DeviceType::hip);
  SHOW(kd::version().starts_with("1."));
  SHOW(throws<kd::Error>([] { kd::parse_dtype("float7"); }));
  SHOW(throws<kd::SystemError>([] { kd::empty(1LL << 60); }));
  SHOW(throws<std::runtime_error>([] { kd::zeros(-1); }));
}

void generators() {
  const kd::Generator generator(42);
  SHOW(kd::Generator().initial_seed() == kd::Generator::default_seed);
  SHOW(generator.fork("noise").fork(3).get_state());
  SHOW(kd::Generator(1, kd::Engine::xorshift64_pool).fork(2).get_state());
  generator.set_state(kd::Generator(7, kd::Engine::mt19937).get_state());
  SHOW(generator.engine());
  SHOW(kd::rand(2, {.generator = generator.manual_seed(42)}));
  const std::uint64_t own = generator.seed();
  const std::uint64_t shared = kd::seed();
  SHOW(own == generator.initial_seed() && shared == kd::initial_seed());
  kd::manual_seed(5);
  kd::set_default_engine(kd::Engine::mt19937);
  SHOW(kd::default_generator().get_state());
  kd::set_default_engine(kd::Engine::xorshift64);
}

// The same calls serve kd and kd::recipe.
#define SHOW_FACTORIES(space)                                                  \
  SHOW(space::zeros({1, 2}, {.dtype = kd::int8, .layout = kd::strided}));      \
  SHOW(space::ones(std::vector{2}));                                           \
  SHOW(space::empty({}).sizes());                                              \
  SHOW(space::zeros(1).sizes());                                               \
  SHOW(space::ones(1, 2U, {.dtype = kd::bool_}).sizes());                      \
  SHOW(space::empty(1, 2, 3).sizes());                                         \
  SHOW(space::rand(1, 2, 3, 4, {.memory_format = kd::channels_last}).sizes()); \
  SHOW(space::randn(1, 2, 3, 4, 5).sizes());                                   \
  SHOW(space::zeros(1, 2, 3, 4, 5, 6).sizes());                                \
  SHOW(space::ones(1, 2, 3, 4, 5, 6, 7).sizes());                              \
  SHOW(space::randn(1, 1, 1, 1, 1, 1, 1, 2, {.generator = kd::Generator(1)})); \
  SHOW(space::full({2}, 1.5));                                                 \
  SHOW(space::rand({2}));                                                      \
  SHOW(space::randn({2}));                                                     \
  SHOW(space::randint(9, {3}));                                                \
  SHOW(space::randint(-9, 9, {3}, {.dtype = kd::int8}));                       \
  SHOW(space::randperm(5));                                                    \
  SHOW(space::normal(1, 2, {2}));                                              \
  SHOW(space::uniform(1, 2, {2}));                                             \
  SHOW(space::bernoulli(0.5, {6}));                                            \
  SHOW(space::trunc_normal(0, 1, -0.5, 0.5, {2}));                             \
  SHOW(space::arange(3));                                                      \
  SHOW(space::arange(1, 3, {.dtype = kd::int8}));                              \
  SHOW(space::arange(1, 2, 0.5));                                              \
  SHOW(space::linspace(0, 1, 3));                                              \
  SHOW(space::eye(1));                                                         \
  SHOW(space::eye(1, 2));                                                      \
  SHOW(space::xavier_uniform({1, 2}));                                         \
  SHOW(space::xavier_normal({1, 2}, 2));                                       \
  SHOW(space::kaiming_uniform({1, 2}));                                        \
  SHOW(space::kaiming_normal(                                                  \
      {1, 2}, {.a = 0.1, .mode = kd::FanMode::fan_out, .nonlinearity = kd::Nonlinearity::tanh}))

// NOLINTBEGIN(bugprone-macro-parentheses): `part` continues an expression
#define SHOW_LIKE_FORMS(space, input, part)                                    \
  SHOW(space::zeros_like(input, {.dtype = kd::int8}) part);                    \
  SHOW(space::ones_like(input) part);                                          \
  SHOW(space::empty_like(input).sizes());                                      \
  SHOW(space::full_like(input, 2) part);                                       \
  SHOW(space::rand_like(input, {.generator = kd::Generator(3)}) part);         \
  SHOW(space::randn_like(input, {.memory_format = kd::preserve_format}) part); \
  SHOW(space::randint_like(input, 9) part);                                    \
  SHOW(space::randint_like(input, 5, 9, {.layout = kd::strided}) part)
// NOLINTEND(bugprone-macro-parentheses)

void factories() {
  const kd::Tensor pair = kd::tensor({0.25, 0.75}, {.dtype = kd::float64});
  SHOW_FACTORIES(kd);
  SHOW_LIKE_FORMS(kd, pair, );
  const kd::Tensor out = kd::empty(0);
  SHOW(kd::ones(2, {.out = out, .dtype = kd::float32, .layout = kd::strided, .device = "cpu"}));
  SHOW(kd::rand(2, {.dtype = kd::float64, .requires_grad = true, .pin_memory = true}));
  SHOW(kd::ones_like(pair, {.dtype = kd::float32, .device = "meta", .requires_grad = true}));
  SHOW(kd::rand_like(pair, {.dtype = kd::float16, .device = "cpu", .requires_grad = true}));
  SHOW(kd::bernoulli(pair, {.generator = kd::Generator(2), .out = out}));
  SHOW(kd::bernoulli(pair.to(kd::float32), {.generator = kd::Generator(2, kd::Engine::mt19937)}));
  SHOW(kd::from_values(std::vector{1, 2}, {1, 2}, {.dtype = kd::float32, .requires_grad = true}));
  SHOW(kd::empty_strided({2, 2}, {1, 4}).strides());
}

void recipes() {
  const kd::Recipe noise = kd::recipe::randn({4, 5}, {.generator = kd::Generator(8)});
  const kd::Recipe model = kd::recipe::ones(2, {.dtype = kd::float64});
  SHOW_FACTORIES(kd::recipe);
  SHOW_LIKE_FORMS(kd::recipe, model, );
  SHOW(kd::recipe::ones_like(kd::zeros(1)));
  SHOW(kd::recipe::rand_like(noise).to_json());
  SHOW(kd::Recipe::from_json(noise.to_json()).factory());
  SHOW(noise.numel() + noise.nbytes());
  SHOW(noise.dtype() == kd::float32 && noise.layout() == kd::strided);
  SHOW(noise.is_reproducible() && !noise.is_constant());
  SHOW(noise.materialize({.device = "cpu", .requires_grad = true}));
  SHOW(noise.materialize({.offset = {-1, 1}, .extent = {2, 2}, .periodic = {0}}));
  const kd::Tensor out = kd::empty(1, 2);
  noise.materialize_into(out, {.offset = {3, 3}, .extent = {1, 2}});
  SHOW(out);
}

void initialisers() {
  const kd::Tensor w = kd::empty(1, 2);
  const kd::GeneratorOption seeded{.generator = kd::Generator(4)};
  SHOW(kd::init::zeros_(w));
  SHOW(kd::init::ones_(w));
  SHOW(kd::init::constant_(w, 3));
  SHOW(kd::init::uniform_(w, 1, 2, seeded));
  SHOW(kd::init::normal_(w));
  SHOW(kd::init::trunc_normal_(w, 0, 1, -1, 1, seeded));
  SHOW(kd::init::xavier_uniform_(w, 2, seeded));
  SHOW(kd::init::xavier_normal_(w));
  SHOW(kd::init::kaiming_uniform_(w, {.a = 1, .mode = kd::FanMode::fan_in}, seeded));
  SHOW(kd::init::kaiming_normal_(w, {.nonlinearity = kd::Nonlinearity::selu}));
  for (const auto each : {kd::Nonlinearity::linear, kd::Nonlinearity::sigmoid,
                          kd::Nonlinearity::relu, kd::Nonlinearity::leaky_relu})
    SHOW(kd::init::calculate_gain(each, 0.2));
  SHOW(w.zero_());
  SHOW(w.fill_(2));
  SHOW(w.normal_());
  SHOW(w.normal_(1, 2, seeded));
  SHOW(w.uniform_(1));
  SHOW(w.uniform_(1, 2, seeded));
  SHOW(w.bernoulli_());
  SHOW(w.bernoulli_(0.9, seeded));
}

void tensors() {
  kd::Tensor x;
  SHOW(x.defined());
  x = kd::arange(6.0).reshape({2, -1});
  SHOW(x.size(-1) + 10 * x.stride(0) + 100 * x.dim() + 1000 * x.numel());
  SHOW(x.element_size() + 100 * x.nbytes() + 10000 * x[1].storage_offset());
  SHOW(x.dtype() == kd::float32 && x.device().is_cpu() && x.layout() == kd::strided);
  SHOW(x.is_contiguous() && !x.is_contiguous(kd::channels_last) && x.is_same(x.contiguous()));
  SHOW(x.pin_memory().is_pinned() && x.data<float>() == x.data_ptr());
  SHOW(x.at({1, 2}));
  SHOW(x.at<int>({0, 1}) + x[1][1].item<double>());
  SHOW(x.select(1, 1)[0].item());
  SHOW(x.transpose(0, 1).permute({1, 0}).slice(1, 0, 3, 2).slice(0).expand({1, 2, 2}));
  SHOW(x.clone(kd::contiguous_format).to(kd::int8).to("cpu"));
  SHOW(x.clone().copy_(x[0]).add_(x).add_(1).sub_(x[1]).sub_(2).mul_(x).mul_(3).version());
  SHOW(((x.clone() += x) -= 1) *= 2);
  SHOW(kd::to_string(-x + x * 2 - 1 / (x + 1)));
  SHOW(kd::add(kd::sub(kd::mul(x, x), 1), kd::div(kd::pow(2, x), 4)));
  SHOW(kd::neg(kd::exp(kd::log(kd::sqrt(kd::tanh(kd::relu(x + 1)))))));
  SHOW(x.neg().relu() + x.pow(2).sqrt().exp().log().tanh());
  SHOW(kd::sum(x) + kd::mean(x, {.dim = {0}, .keepdim = true}));
  SHOW(x.sum({.dim = {1}}) + x.mean());
  SHOW(kd::matmul(x, x[0]) + x.matmul(x[1]));
  const kd::Tensor csr = x.to_sparse_csr();
  const kd::Tensor coo = x.to_sparse();
  SHOW(kd::sparse_csr_tensor(csr.crow_indices(), csr.col_indices(), csr.values(), {2, 3}));
  SHOW(kd::sparse_coo_tensor(coo.indices(), coo.values(), {2, 3}).to_dense() + coo.nnz());
}

void gradients() {
  const kd::Tensor w = kd::ones(2).requires_grad_();
  const kd::Tensor y = w * w;
  y.backward(kd::tensor({1.0, 2.0}), {.retain_graph = true});
  y.sum().backward();
  SHOW(w.grad());
  w.reset_grad();
  SHOW(w.is_leaf() && !w.grad().defined() && y.requires_grad() && !y.detach().requires_grad());
  const kd::NoGradGuard guard;
  SHOW(kd::is_grad_enabled());
}

void kokkos_views() {
  using Exec = Kokkos::DefaultExecutionSpace;
  const Kokkos::View<float**, Kokkos::LayoutLeft> view("view", 2, 2);
  const kd::Generator generator(6);
  kd::fill(Exec(), view, kd::recipe::randn({2, 2}, {.generator = generator}));
  kd::synchronize();
  SHOW(kd::from_view(view).to("cpu"));
  kd::fill(Exec(), view, kd::recipe::rand({9, 9}, {.generator = generator}), {.offset = {3, 4}});
  SHOW(kd::from_view(view).to("cpu"));
  SHOW(kd::as_view<float**>(kd::from_view(view)).stride(1));
  SHOW(kd::as_view<std::int64_t[2], Kokkos::LayoutRight, Kokkos::HostSpace>(kd::arange(2)).size());
  const Kokkos::Random_XorShift64_Pool<Kokkos::DefaultHostExecutionSpace> pool(1);
  SHOW(kd::randperm(9, {.generator = kd::generator_from_pool(pool)}).sum());
#ifdef KINDLING_HAS_KOKKOS_SPARSE
  using Matrix = KokkosSparse::CrsMatrix<float, int, Exec>;
  if (kd::from_crs_matrix(kd::to_crs_matrix<Matrix>(kd::eye(3).to_sparse_csr())).nnz() != 3)
    throw kd::Error("a CrsMatrix lost values");
#endif
}

void distributed() {
  const kd::Partition blocks({2, 2}, MPI_COMM_WORLD);
  const kd::Partition corner =
      kd::Partition::from_box({2, 2}, blocks.comm(), {.offset = {1, 1}, .extent = {1, 1}});
  SHOW(kd::Partition::from_grid(blocks.sizes(), MPI_COMM_WORLD, blocks.grid()).box().extent);
  const kd::Recipe noise = kd::recipe::randn({2, 2});
  const kd::DistributedTensor whole = kd::distribute(noise, MPI_COMM_WORLD, {.device = "cpu"});
  const kd::DistributedTensor part(corner, kd::distribute(noise, corner).local());
  SHOW(whole.local() - part.local());
  SHOW(part.box() == part.partition().box() && part.sizes() == whole.sizes());
  SHOW(part.dtype());
  SHOW_LIKE_FORMS(kd, part, .local());
}

void files() {
  namespace hdf5 = kd::hdf5;
  const std::string path = "program_1_0.h5";
  const kd::Recipe noise = kd::recipe::randn({6, 8}, {.generator = kd::Generator(9)});
  std::int64_t told = 0;
  const hdf5::WriteOptions options{
      .force = true,
      .resume = false,
      .sync = false,
      .compression = 1,
      .collective = true,
      .write_constants = true,
      .slab_bytes = 64,
      .alignment = 512,
      .chunked = true,
      .chunks = {2, 8},
      .grid = {1, 1},
      .hints = {{"striping_factor", "1"}},
      .device = "cpu",
      .deck = "a note",
      .should_stop = [] { return false; },
      .progress = [&](std::int64_t done, std::int64_t) { told = done; }};
  const hdf5::WriteReport report = hdf5::write(path, {{"a/b", noise}}, MPI_COMM_WORLD, options);
  using Outcome = hdf5::WriteReport::Outcome;
  SHOW(report.outcome == Outcome::complete && report.outcome != Outcome::stopped);
  SHOW(kd::Shape{told, report.logical_bytes, report.generated_bytes, report.written_bytes,
                 report.resumed_bytes, report.slab_bytes});
  SHOW(report.digests.at(0) == hdf5::digest(noise.materialize()));
  const hdf5::OverRanks share = report.share_bytes;
  SHOW(share.min + share.mean + share.max);
  for (const hdf5::Phase& phase : {report.generate, report.digest, report.write, report.sync})
    SHOW(phase.seconds.max <= report.seconds && phase.bytes_per_second.min >= 0);
  SHOW(hdf5::write(path, "a/b", noise, {.resume = true}).outcome == Outcome::already_complete);

  const auto corner =
      kd::Partition::from_box({6, 8}, MPI_COMM_WORLD, {.offset = {5, 6}, .extent = {1, 2}});
  SHOW(hdf5::describe(path, "a/b"));
  SHOW(hdf5::read(path, "a/b", {.device = "cpu"})[5]);
  SHOW(hdf5::digest(kd::distribute(noise, MPI_COMM_WORLD)));
  SHOW(hdf5::read(path, "a/b", corner).local());
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
  SHOW(hdf5::write(file, "mine", kd::arange(3)));
  SHOW(hdf5::describe(file, "mine"));
  SHOW(hdf5::read(file, "mine"));
  SHOW(hdf5::read(file, "a/b", corner).local());
  H5Fclose(file);
  std::remove(path.c_str());
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  {
    const kd::ScopeGuard guard(argc, argv);
    const kd::ScopeGuard nested;
    for (const auto part : {names, generators, factories, recipes, initialisers, tensors, gradients,
                            kokkos_views, distributed, files})
      part();
  }
  MPI_Finalize();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
