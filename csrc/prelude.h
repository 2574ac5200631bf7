/* Declarations for every C file, included before any target pragma. */
#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "hlmnn.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

/* The portable code in scalar/ is written in terms of INLINE and these types. */
typedef double hl_real;
typedef double hl_row_value;
typedef intptr_t hl_index;

extern const hl_kernels hl_baseline, hl_avx2, hl_avx512;
