// Nothing that the library gives depends on the caller's floating-point mode.

#include <cfenv>

#include "support.hpp"
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace {

/// What rounds, or meets a subnormal, on the calling thread.
std::vector<std::string> results_that_round() {
  std::vector<std::string> results;
  for (const char* value : {"0.3", "-0.7", "1e-310", R"("0.3-1e-310j")"}) {
    const kd::Recipe read = kd::Recipe::from_json(
        std::string(
            R"({"factory":"full","size":[2],"dtype":"complex128","layout":"strided","fill_value":)") +
        value + '}');
    results.push_back(read.to_json());
    results.push_back(bytes_of(read.materialize()));
  }
  const kd::Tensor small = kd::tensor({0.3, -0.7, 1e-40});
  const kd::Tensor pair = kd::tensor({{0, 0}});
  for (const kd::Tensor& tensor :
       {small, small * 0.3, small.to(kd::float64), kd::tensor({1e-40F}),
        kd::tensor({std::complex(1e-40F, 0.3F)}), kd::full({1}, small[2].item()),
        kd::empty(1).fill_(16777217), kd::linspace(0.1, 0.7, 7),
        kd::sparse_coo_tensor(pair, kd::tensor({1.0, 1e-10}), {1}).to_dense(),
        kd::matmul(small.slice(0, 0, 1), small.slice(0, 1, 2)),
        kd::init::orthogonal_(kd::empty(3, 3), 0.3, {kd::Generator(1)})}) {
    results.push_back(bytes_of(tensor));
    results.push_back(kd::to_string(tensor));
  }
  for (const kd::Scalar number :
       {kd::Scalar(1e-310), kd::Scalar(kd::Scalar(0.7).to<float>()),
        kd::Scalar(kd::init::calculate_gain(kd::Nonlinearity::leaky_relu, 0.3))}) {
    results.push_back((std::ostringstream() << number).str());
  }
  return results;
}

TEST(FloatMode, NoRoundingFlushingOrTrapChangesAResult) {
  const auto want = results_that_round();
  EXPECT_TRUE(want[0].ends_with(":0.3}") && want[4].ends_with(":1e-310}"));
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    std::fenv_t saved;
    std::fegetenv(&saved);
    std::fesetround(rounding);
#if defined(__x86_64__)
    _mm_setcsr(_mm_getcsr() | 0x8040);  // subnormals are zero, coming and going
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
#endif
    const auto got = results_that_round();
    const int left = std::fegetround();
    std::fesetenv(&saved);
    for (std::size_t r = 0; r < want.size(); ++r)
      EXPECT_EQ(got[r], want[r]) << r << " under " << rounding;
    EXPECT_EQ(left, rounding);
  }
}

}  // namespace
