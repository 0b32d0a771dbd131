// A default dtype for one thread.

#pragma once

#include <kindling/tensor/dtype.hpp>
#include <optional>

namespace kindling::detail {

/// For a front end whose host, such as PyTorch, keeps a default of its own.
class DefaultDtypeScope {
 public:
  explicit DefaultDtypeScope(DType dtype);
  DefaultDtypeScope(const DefaultDtypeScope&) = delete;
  DefaultDtypeScope& operator=(const DefaultDtypeScope&) = delete;
  ~DefaultDtypeScope();

 private:
  std::optional<DType> before_;
};

}  // namespace kindling::detail
