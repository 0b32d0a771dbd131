// An error names the function that its caller called, once.

#include "support.hpp"

namespace {

#define EXPECT_NAMES(function, statement, cause)                               \
  EXPECT_EQ(subjects_of(error_of([&] { (void)(statement); })), function ": "); \
  EXPECT_ERROR(statement, cause)

/// Each "name: " with which a message starts.
std::string subjects_of(const std::string& message) {
  std::size_t end = 0;
  for (std::size_t space = message.find(' ');
       space != std::string::npos && message[space - 1] == ':'; space = message.find(' ', end)) {
    end = space + 1;
  }
  return message.substr(0, end);
}

TEST(Messages, NameTheFunctionThatWasCalled) {
  const kd::Tensor reals = kd::zeros(2, 3);
  const kd::Tensor bytes = kd::zeros(2, {.dtype = kd::int8});
  const kd::Tensor leaf = kd::zeros(2, {.requires_grad = true});
  EXPECT_NAMES("normal_", reals.normal_(0, -1), "std");
  EXPECT_NAMES("uniform_", bytes.uniform_(), "floating-point");
  EXPECT_NAMES("bernoulli_", reals.bernoulli_(2), "[0, 1]");
  EXPECT_NAMES("fill_", bytes.fill_(300), "int8 holds");
  EXPECT_NAMES("constant_", kd::init::constant_(bytes, 300), "int8 holds");
  EXPECT_NAMES("kaiming_normal_", kd::init::kaiming_normal_(leaf), "2 dimensions");
  EXPECT_NAMES("orthogonal_", kd::init::orthogonal_(bytes), "floating-point");
  EXPECT_NAMES("sparse_", kd::init::sparse_(reals, 0.5, -1), "std");
  EXPECT_NAMES("add_", reals.add_(bytes), "broadcast");
  EXPECT_NAMES("copy_", reals.copy_(reals.to("meta")), "no data");
  EXPECT_NAMES("operator=", reals[0] = bytes, "broadcast");
  EXPECT_NAMES("operator=", bytes[0] = 300, "int8 holds");
  EXPECT_NAMES("to", reals.to("meta").to("cpu"), "no data");
  EXPECT_NAMES("contiguous", reals.contiguous(kd::channels_last), "4 dimensions");
  EXPECT_NAMES("pin_memory", reals.to("meta").pin_memory(), "needs device cpu");
  EXPECT_NAMES("tensor", kd::tensor({1}, {.requires_grad = true}), "floating-point");
  EXPECT_NAMES("from_values", kd::from_values(std::vector{1}, {1}, {.requires_grad = true}),
               "floating-point");
  EXPECT_NAMES("bernoulli", kd::bernoulli(leaf.detach(), {.out = leaf}), "out requires grad");
  EXPECT_NAMES("materialize", kd::recipe::ones(1LL << 58).materialize({.device = "cpu"}),
               "allocate");
  EXPECT_NAMES("mean", kd::Recipe::from_json(R"({"factory":"normal","size":[],"mean":"x"})"),
               "a number");
  EXPECT_THROW(kd::recipe::ones(1LL << 58).materialize({.device = "cpu"}), kd::SystemError);
}

}  // namespace

TEST(Messages, AnErrorHasAKindAndASubject) {
  const auto caught = [](const std::function<void()>& call) {
    try {
      call();
    } catch (const kd::Error& error) {
      return error;
    }
    return kd::Error("nothing was thrown");
  };
  const kd::Error refused = caught([] { kd::ones(2).new_zeros({-1}); });
  EXPECT_EQ(refused.kind(), kd::Error::Kind::bad_input);
  EXPECT_EQ(refused.subject(), "new_zeros");
  EXPECT_EQ(refused.what(), "new_zeros: " + std::string(refused.cause()));
  EXPECT_EQ(caught([] { kd::empty(1LL << 55, {.device = "cpu"}); }).kind(),
            kd::Error::Kind::system);
}
