// Compares properties and values with those on record.

#include <openssl/sha.h>

#include <cmath>
#include <iomanip>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "expectations.hpp"
#include "loops/copy.hpp"

namespace conformance {
namespace {

using kd::detail::concat;

template <class T>
void expect_equal(std::string_view what, const T& got, const T& want) {
  if (!(got == want)) throw Mismatch(concat(what, ": expected\n", want, "\ngot\n", got));
}

/// A tensor's reals in row-major order, compared at the case's tolerance.
class Reals {
 public:
  Reals(const kd::Tensor& tensor, const Json& expected)
      : host_(kd::detail::on_host(tensor.detach())),
        dtype_(kd::real_dtype(tensor.dtype())),
        exact_(!expected.contains("atol") && !expected.contains("rtol")),
        absolute_(expected.value("atol", 0.0)),
        relative_(expected.value("rtol", 0.0)) {}

  std::size_t width() const { return kd::element_size(dtype_); }
  std::size_t size() const { return host_.nbytes() / width(); }
  const unsigned char* bytes() const { return static_cast<const unsigned char*>(host_.data_ptr()); }

  void expect(std::size_t index, const kd::Scalar& want) const {
    if (index >= size()) throw Mismatch(concat("there is no value ", index));
    const kd::Scalar got = kd::detail::load_scalar(dtype_, bytes() + index * width());
    if (!agrees(got, want))
      throw Mismatch(concat("value ", index, ": expected ", want, ", got ", got));
  }

  void expect_list(const Json& values) const {
    expect_equal("count", size(), values.size());
    for (std::size_t i = 0; i < size(); ++i) expect(i, scalar_from(values[i]));
  }

  void expect_hex(std::size_t first, const std::string& hex) const {
    for (std::size_t i = 0; i * 2 * width() < hex.size(); ++i) {
      const std::uint64_t bits = std::stoull(hex.substr(i * 2 * width(), 2 * width()), nullptr, 16);
      expect(first + i, kd::detail::load_scalar(dtype_, &bits));
    }
  }

 private:
  bool agrees(const kd::Scalar& got, const kd::Scalar& want) const {
    if (!got.is_floating_point()) return got == want;
    const auto a = got.to<double>();
    const auto b = want.to<double>();
    if (std::isnan(b)) return std::isnan(a);
    if (exact_ || std::isinf(b)) return a == b && std::signbit(a) == std::signbit(b);
    return std::abs(a - b) <= absolute_ + relative_ * std::abs(b);
  }

  kd::Tensor host_;
  kd::DType dtype_;
  bool exact_;
  double absolute_;
  double relative_;
};

std::string sha256(const Reals& reals) {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256(reals.bytes(), reals.size() * reals.width(), digest);
  std::string hex;
  for (const unsigned byte : digest) hex += concat(std::hex, std::setw(2), std::setfill('0'), byte);
  return hex;
}

void check_contents(const kd::Tensor& tensor, const std::string& key, const Json& expected) {
  const Json& want = expected[key];
  const Reals reals(key == "storage" ? whole_storage(tensor) : tensor.detach().to_dense(),
                    expected);
  if (key == "values" || key == "storage") {
    reals.expect_list(want);
  } else if (key == "fill") {
    for (std::size_t i = 0; i < reals.size(); ++i)
      reals.expect(i, scalar_from(want.at(i % want.size())));
  } else if (key == "hex") {
    expect_equal("hex digits", reals.size() * reals.width() * 2, want.get<std::string>().size());
    reals.expect_hex(0, want);
  } else if (key == "samples") {
    const std::size_t parts = kd::is_complex(tensor.dtype()) ? 2 : 1;
    for (const Json& sample : want)
      reals.expect_hex(sample.at(0).get<std::size_t>() * parts, sample.at(1));
  } else if (key == "sha256") {
    expect_equal(key, sha256(reals), want.get<std::string>());
  } else {
    throw NotUnderstood("unknown expectation " + key);
  }
}

void check_tensor(const kd::Tensor& tensor, const std::string& key, const Json& expected,
                  kd::Device device) {
  const Json& want = expected[key];
  if (key == "undefined") return expect_equal(key, !tensor.defined(), want.get<bool>());
  if (!tensor.defined()) throw Mismatch("the tensor is undefined");
  if (key == "shape") return expect_equal(key, tensor.sizes(), shape_from(want));
  if (key == "strides") return expect_equal(key, tensor.strides(), shape_from(want));
  if (key == "dtype") return expect_equal(key, concat(tensor.dtype()), want.get<std::string>());
  if (key == "layout") return expect_equal(key, concat(tensor.layout()), want.get<std::string>());
  if (key == "device") return expect_equal(key, tensor.device(), device_from(want, device));
  if (key == "requires_grad") return expect_equal(key, tensor.requires_grad(), want.get<bool>());
  if (key == "nnz") return expect_equal(key, tensor.nnz(), want.get<std::int64_t>());
  check_contents(tensor, key, expected);
}

}  // namespace

void check_result(const Result& result, const Json& expected, kd::Device device) {
  for (const auto& item : expected.items()) {
    const std::string& key = item.key();
    if (key == "text") {
      expect_equal(key, std::get<std::string>(result), item.value().get<std::string>());
    } else if (key == "value") {
      expect_equal(key, std::get<std::uint64_t>(result), item.value().get<std::uint64_t>());
    } else if (key != "atol" && key != "rtol") {
      check_tensor(std::get<kd::Tensor>(result), key, expected, device);
    }
  }
}

}  // namespace conformance
