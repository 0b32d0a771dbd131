// Calls that only the library can make, against what an H100 SXM gave. The digests are from
// tests/native/rng_golden.json in github.com/gabrieldemarmiesse-ai-agent/torch-mojo-backend.

#include <openssl/sha.h>

#include <iomanip>
#include <sstream>

#include "support.hpp"

namespace {

std::string sha256_of(const kd::Tensor& tensor) {
  const std::string bytes = bytes_of(tensor);
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest);
  std::ostringstream text;
  for (const int byte : digest) text << std::hex << std::setw(2) << std::setfill('0') << byte;
  return text.str();
}

kd::Generator h100() { return kd::Generator(20260914, kd::Engine::philox); }

TEST(Card, ValuesFollowMemoryOrder) {
  EXPECT_EQ(sha256_of(kd::empty(8, 5).transpose(0, 1).uniform_(-1, 2, {h100()})),
            "680288cfd97494870096b151c9b774b64c5b234fa675cf700f3ed5b62e1e4815");
  EXPECT_EQ(sha256_of(kd::empty(3, 4, 5).permute({2, 0, 1}).uniform_(0, 1, {h100()})),
            "db440e4e6a9099cfed49b1ba2a56f0a1a5d41ed9c59fb7ceec911d6d70ece08f");
}

TEST(Card, ATensorOfChancesHasADealOfItsOwn) {
  const kd::Generator generator = h100();
  EXPECT_EQ(sha256_of(kd::bernoulli(kd::linspace(0, 1, 1000), {.generator = generator})),
            "f17329311384a09ccf09c91ff18fa61fa756ab310a3b3e2cc44ab05ce80cc7de");
  EXPECT_TRUE(generator.get_state().ends_with(" 12 end"));
}

}  // namespace
