// All factories.

#pragma once

#include <kindling/factories/from_values.hpp>
#include <kindling/factories/recipe_factories.hpp>
#include <kindling/factories/separate_sizes.hpp>
#include <kindling/factories/tensor_factories.hpp>
