// A program written from the manual of release 1.2.0. data/c_program_1_2.txt is what it printed
// then. Neither may be edited to suit a later release.

#include <kindling/kindling.h>
#include <stdio.h>

static double values[2][2];
static const kindling_array array = {
    .data = values, .dtype = KINDLING_FLOAT64, .rank = 2, .extent = (const int64_t[]){2, 2}};

static void show(kindling_status status) {
  printf("%d %.17g %.17g %.17g %.17g\n", (int)status, values[0][0], values[0][1], values[1][0],
         values[1][1]);
}

int main(void) {
  const kindling_tensor tensor = {
      .rank = 2, .size = (const int64_t[]){30, 2}, .seed = 42, .stream = "u"};
  kindling_recipe* recipe = NULL;

  kindling_normal(&recipe, &tensor, 1, 0.1);
  printf("%d %d\n", kindling_rank(recipe), (int)kindling_size(recipe, 0));
  show(kindling_fill(recipe, &array, (const int64_t[]){-1, 0}, (const bool[]){true, false}));
  kindling_free(recipe);

  kindling_uniform(&recipe, &tensor, -1, 1);
  show(kindling_fill_rows(recipe, &array, (const int64_t[]){29, 3}));
  kindling_free(recipe);

  const kindling_field field = {.model = "matern", .nu = 1.5, .len_scale = (const double[]){8, 2}};
  kindling_gaussian_field(&recipe, &tensor, 0, 1, &field);
  show(kindling_fill(recipe, &array, NULL, NULL));
  kindling_free(recipe);

  const kindling_status status = kindling_from_deck(&recipe, "absent.toml", "u");
  printf("%d %d\n", status != KINDLING_SUCCESS, kindling_message()[0] != '\0');
  return 0;
}
