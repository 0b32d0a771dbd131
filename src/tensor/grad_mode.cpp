// Whether this thread records operations.

#include <kindling/tensor/grad_mode.hpp>
#include <utility>

namespace kindling {
namespace {
thread_local bool grad_enabled = true;
}

bool is_grad_enabled() { return grad_enabled; }
NoGradGuard::NoGradGuard() : was_enabled_(std::exchange(grad_enabled, false)) {}
NoGradGuard::~NoGradGuard() { grad_enabled = was_enabled_; }

}  // namespace kindling
