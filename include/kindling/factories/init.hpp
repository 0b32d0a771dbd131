#pragma once

// torch.nn.init: each overwrites the tensor in place, unrecorded, and returns it.

#include <kindling/factories/options.hpp>

namespace kindling::init {

Tensor zeros_(const Tensor& tensor);
Tensor ones_(const Tensor& tensor);
Tensor constant_(const Tensor& tensor, const Scalar& value);
Tensor uniform_(const Tensor& tensor, double a = 0, double b = 1,
                const GeneratorOption& options = {});
Tensor normal_(const Tensor& tensor, double mean = 0, double std = 1,
               const GeneratorOption& options = {});
Tensor trunc_normal_(const Tensor& tensor, double mean = 0, double std = 1, double a = -2,
                     double b = 2, const GeneratorOption& options = {});
Tensor xavier_uniform_(const Tensor& tensor, double gain = 1, const GeneratorOption& options = {});
Tensor xavier_normal_(const Tensor& tensor, double gain = 1, const GeneratorOption& options = {});
Tensor kaiming_uniform_(const Tensor& tensor, const Kaiming& arguments = {},
                        const GeneratorOption& options = {});
Tensor kaiming_normal_(const Tensor& tensor, const Kaiming& arguments = {},
                       const GeneratorOption& options = {});

/// The factor by which an initialiser makes up for a nonlinearity.
double calculate_gain(Nonlinearity nonlinearity, double negative_slope = 0.01);

}  // namespace kindling::init
