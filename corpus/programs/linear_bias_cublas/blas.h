#pragma once
#include <cublas_v2.h>
#include <stdio.h>
#include <stdlib.h>

static cublasHandle_t blas;

inline void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) abort();
}

inline void start_blas() {
  puts("starting cuBLAS");
  require(cublasCreate(&blas));
}
