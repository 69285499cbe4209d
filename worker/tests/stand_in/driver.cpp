// The driver's devices, streams and modules.

#include <dlfcn.h>

#include <cstring>
#include <deque>
#include <vector>

#include "stand_in.h"

struct CUstream_st {
    std::deque<std::function<void()>> queue;
    size_t done = 0;

    size_t given() const { return done + queue.size(); }

    void run_until(size_t mark) {
        for (; done < mark; done++) {
            queue.front()();
            queue.pop_front();
        }
    }
};

struct CUevent_st {
    CUstream stream;
    size_t mark;
};

// What grid.cpp makes of a kernel.
struct CUfunc_st {
    void *kernel;
    void (*play)(void *kernel, const void *argument, unsigned blocks, unsigned threads);
    size_t argument_bytes;
};

static CUcontext current;

void enqueue(CUstream stream, std::function<void()> work) { stream->queue.push_back(work); }

CUresult cuInit(unsigned) {
    if (setting("STAND_IN_IS_STUB", 0)) return CUDA_ERROR_STUB_LIBRARY;
    return setting("STAND_IN_GPUS", 2) ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

// The real NVRTC asks the driver for its cache of compiled code, and crashes if this is missing.
CUresult cuGetExportTable(const void **, const CUuuid *) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuGetErrorString(CUresult, const char **text) {
    *text = "the stand-in refused";
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    *version = setting("STAND_IN_CUDA", CUDA_VERSION);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    *count = setting("STAND_IN_GPUS", 2);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return CUDA_SUCCESS;
}

// The name goes into every result's provenance, so none can pass for a GPU's.
CUresult cuDeviceGetName(char *name, int bytes, CUdevice device) {
    snprintf(name, bytes, "CPU stand-in %d (not a GPU)", device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
    memset(uuid, device, sizeof *uuid);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
    const int architecture = setting("STAND_IN_ARCHITECTURE", 90);
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = architecture / 10; return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = architecture % 10; return CUDA_SUCCESS;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice, unsigned flags) {
    return flags == CU_CTX_SCHED_YIELD ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    *context = CUcontext(device + 1L);
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    current = context;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int) {
    REQUIRE(current && flags == CU_STREAM_NON_BLOCKING);
    *stream = new CUstream_st;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    stream->run_until(stream->given());
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    REQUIRE(stream->queue.empty());
    delete stream;
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    REQUIRE(flags == CU_EVENT_DISABLE_TIMING);
    *event = new CUevent_st();
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    *event = {stream, stream->given()};
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
    enqueue(stream, [recorded = *event] { recorded.stream->run_until(recorded.mark); });
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    delete event;
    return CUDA_SUCCESS;
}

// The stand-in for NVRTC gives a library's path where the real one gives a GPU's machine code.
CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    REQUIRE(current);
    if (memcmp(image, "\177ELF", 4) == 0) return CUDA_ERROR_NO_BINARY_FOR_GPU;
    *module = CUmodule(dlopen((const char *)image, RTLD_NOW));
    return *module ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    *function = new CUfunc_st{dlsym(module, name), decltype(CUfunc_st::play)(dlsym(module, "play")),
                              *(size_t *)dlsym(module, "argument_bytes")};
    return (*function)->kernel ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleUnload(CUmodule module) {
    return dlclose(module) == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
    REQUIRE(blocks > 0 && blocks_y * blocks_z * threads_y * threads_z == 1 && !shared_bytes && !extra);
    const char *start = (const char *)arguments[0];
    const std::vector<char> argument(start, start + function->argument_bytes);
    enqueue(stream, [=] { function->play(function->kernel, argument.data(), blocks, threads); });
    return CUDA_SUCCESS;
}
