// torch.nn.init: each overwrites the tensor in place, unrecorded, and returns it.

#pragma once

#include <kindling/factories/options.hpp>

namespace kindling::init {

/// Zeros.
Tensor zeros_(const Tensor& tensor);
/// Ones.
Tensor ones_(const Tensor& tensor);
/// One value.
Tensor constant_(const Tensor& tensor, const Scalar& value);
/// Uniform reals in [a, b).
Tensor uniform_(const Tensor& tensor, double a = 0, double b = 1,
                const GeneratorOption& options = {});
/// Normals.
Tensor normal_(const Tensor& tensor, double mean = 0, double std = 1,
               const GeneratorOption& options = {});
/// Normals restricted to [a, b].
Tensor trunc_normal_(const Tensor& tensor, double mean = 0, double std = 1, double a = -2,
                     double b = 2, const GeneratorOption& options = {});
/// Glorot's uniform weights.
Tensor xavier_uniform_(const Tensor& tensor, double gain = 1, const GeneratorOption& options = {});
/// Glorot's normal weights.
Tensor xavier_normal_(const Tensor& tensor, double gain = 1, const GeneratorOption& options = {});
/// He's uniform weights.
Tensor kaiming_uniform_(const Tensor& tensor, const Kaiming& arguments = {},
                        const GeneratorOption& options = {});
/// He's normal weights.
Tensor kaiming_normal_(const Tensor& tensor, const Kaiming& arguments = {},
                       const GeneratorOption& options = {});
/// Ones on a matrix' diagonal, and zeros elsewhere.
Tensor eye_(const Tensor& tensor);
/// Weights of 3 to 5 dimensions with which a convolution passes each group's channels on unchanged.
Tensor dirac_(const Tensor& tensor, std::int64_t groups = 1);
/// A random matrix with orthonormal rows or columns, whichever are fewer, times the gain.
/// Dimensions after the first count as one. It is computed on the host.
Tensor orthogonal_(const Tensor& tensor, double gain = 1, const GeneratorOption& options = {});
/// A matrix of normals in which the fraction `sparsity` of each column, rounded up, is zero.
Tensor sparse_(const Tensor& tensor, double sparsity, double std = 0.01,
               const GeneratorOption& options = {});

/// The factor by which an initialiser makes up for a nonlinearity.
double calculate_gain(Nonlinearity nonlinearity, double negative_slope = 0.01);

}  // namespace kindling::init
