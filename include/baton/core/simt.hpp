// Warp and block operations. On the host each has a trivial form, so the code above this file is
// the same for the GPU and for CPU threads.
#pragma once

#ifdef __CUDA_ARCH__
#include <baton/core/simt/gpu.hpp>
#else
#include <baton/core/simt/cpu.hpp>
#endif
