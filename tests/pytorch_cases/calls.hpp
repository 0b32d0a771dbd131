// Making the calls of a case.

#pragma once

#include <map>
#include <variant>

#include "case_values.hpp"

namespace conformance {

/// Nothing, a tensor, text, an integer or a generator.
using Result = std::variant<std::monostate, kd::Tensor, std::string, std::uint64_t, kd::Generator>;

/// Thrown for a call that C++ rejects at compile time.
struct DoesNotCompile {};

/// The steps of one case, made through the public interface.
class Steps {
 public:
  explicit Steps(kd::Device device) : device_(device) {}

  /// Builds the step's tensors, so that a failure here cannot pass for the call's own.
  void prepare(const Json& step);
  Result call();
  void remember(const std::string& name, Result result) { named_['$' + name] = std::move(result); }
  const std::optional<kd::Tensor>& out() const { return out_; }

 private:
  template <class T>
  const T& named(const Json& name) const {
    return std::get<T>(named_.at(name.get<std::string>()));
  }
  template <class Options>
  Options options() const;
  kd::Tensor tensor(std::size_t index) const { return named<kd::Tensor>(args_.at(index)); }
  kd::Scalar number(std::size_t index) const { return scalar_from(args_.at(index)); }
  double real(std::size_t index) const { return number(index).to<double>(); }
  std::int64_t integer(std::size_t index) const { return args_.at(index).get<std::int64_t>(); }
  kd::Shape shape(std::size_t index) const { return shape_from(args_.at(index)); }
  kd::Operand operand(std::size_t index) const;
  bool is(std::string_view function, std::size_t arguments) const;

  std::optional<Result> call_factory() const;
  std::optional<Result> call_like() const;
  std::optional<Result> call_generator() const;
  std::optional<Result> call_with_keywords() const;
  std::optional<Result> call_operation() const;
  std::optional<Result> call_check() const;
  std::optional<Result> call_rearrangement() const;

  kd::Device device_;
  std::map<std::string, Result> named_;
  std::string function_;
  Json args_;
  Json kwargs_;
  std::optional<kd::Tensor> out_;
};

}  // namespace conformance
