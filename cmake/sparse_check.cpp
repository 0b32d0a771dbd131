#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

int rows_of(const KokkosSparse::CrsMatrix<double, int, Kokkos::DefaultExecutionSpace>& matrix) {
  return matrix.numRows();
}
