// A stand-in for the NVIDIA driver, NVRTC and NVSHMEM, so that tests run the worker's GPU code and
// its CUDA source on a CPU. Each part includes NVIDIA's header for what it defines.
//
// It is strict where a GPU is unforgiving: a stream does nothing until it is waited for, fresh
// memory holds NaNs, and a copy out of bounds ends the process.
#pragma once

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <functional>

#define REQUIRE(condition) \
    ((condition) ? void() : (fprintf(stderr, "stand-in: %s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

// A file in memory, which other processes open through its maker's /proc entry.
struct SharedFile {
    int process, descriptor;
    size_t bytes;

    static SharedFile make(size_t bytes);
    char *map() const;
};

// Where copies may read and write.
void add_range(const void *start, size_t bytes);
void remove_range(const void *start);
bool in_range(const void *start, size_t bytes);

void enqueue(CUstream stream, std::function<void()> work);

inline long setting(const char *name, long otherwise) {
    return getenv(name) ? atol(getenv(name)) : otherwise;
}
