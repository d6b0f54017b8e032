#pragma once

// Marks a function that a GPU's threads call too.
#ifdef __CUDACC__
#define DOPPIO_PORTABLE __host__ __device__
#else
#define DOPPIO_PORTABLE
#endif
