#pragma once

// Marks a function that is compiled for both the host and the GPU.
#ifdef __CUDACC__
#define DOPPIO_PORTABLE __host__ __device__
#else
#define DOPPIO_PORTABLE
#endif
