// The libraries in a CUDA toolkit's `stubs` folder, which programs link against and which do nothing.

#include <cuda.h>
#include <nvrtc.h>

CUresult cuInit(unsigned) { return CUDA_ERROR_STUB_LIBRARY; }

nvrtcResult nvrtcVersion(int *, int *) {
    // The worker has no reason to load this library while the real one is on the path.
    __builtin_trap();
}
