// The digest that a device computes, against the host's.

#include "job/digest.hpp"
#include "../library/support.hpp"
#include "backend/runtime.hpp"
#include "job/digest_queued.hpp"

namespace {

TEST(QueuedDigest, IsTheHostsForAnyBox) {
  Dice dice(4);
  for (const kd::Device device : kd::available_devices()) {
    const kd::detail::ExecSpace exec_space = kd::detail::exec_space_for(device);
    kd::detail::QueuedDigest digest(exec_space);
    for (const kd::DType dtype : {kd::int8, kd::bfloat16, kd::float32, kd::int64, kd::complex128}) {
      for (const kd::Shape& sizes : {kd::Shape{}, kd::Shape{150'000}, kd::Shape{5, 7, 1'500},
                                     kd::Shape{std::int64_t{1} << 45, 3}}) {
        kd::Box box = dice.box_in(sizes);
        if (sizes.size() == 2) box.extent[0] = std::min<std::int64_t>(box.extent[0], 900);
        const kd::Tensor values =
            kd::randint(-100, 100, box.extent, {.generator = kd::Generator(5), .device = "cpu"})
                .to(dtype);
        const kd::Tensor there = values.to(device);
        digest.begin();
        digest.add(there.data_ptr(), dtype, sizes, box);
        digest.end();
        kd::synchronize();
        EXPECT_EQ(digest.total(), kd::detail::digest_box(values.data_ptr(), dtype, sizes, box))
            << dtype << sizes;
      }
    }
  }
}

}  // namespace
