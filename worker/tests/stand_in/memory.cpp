// The driver's memory: of the device, of other processes, and pinned.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "stand_in.h"

namespace {

constexpr size_t ALIGNMENT = 256, GUARD = 1 << 20;

enum class Kind { Device, Mapped, Pinned };

struct Allocation {
    Kind kind;
    SharedFile file;
    size_t bytes;
    char *mapping;
};

std::map<const char *, size_t> ranges;
std::map<CUdeviceptr, Allocation> allocations;
size_t taken;

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

// It ends at the guard behind its file, so a kernel that runs over the end crashes.
CUdeviceptr add(Kind kind, SharedFile file, size_t bytes) {
    char *mapping = file.map(), *start = mapping + file.bytes - round_up(bytes, ALIGNMENT);
    if (kind != Kind::Mapped) memset(mapping, 0xff, file.bytes);
    add_range(start, bytes);
    allocations[CUdeviceptr(start)] = {kind, file, bytes, mapping};
    return CUdeviceptr(start);
}

CUdeviceptr allocate(Kind kind, size_t bytes) {
    return add(kind, SharedFile::make(round_up(bytes, getpagesize())), bytes);
}

CUresult release(Kind kind, CUdeviceptr address) {
    const Allocation allocation = allocations.at(address);
    REQUIRE(allocation.kind == kind);
    munmap(allocation.mapping - GUARD, allocation.file.bytes + 2 * GUARD);
    // Emptying the file makes another process that still uses it crash.
    if (kind != Kind::Mapped) {
        REQUIRE(ftruncate(allocation.file.descriptor, 0) == 0 && close(allocation.file.descriptor) == 0);
    }
    if (kind == Kind::Device) taken -= allocation.bytes;
    remove_range((void *)address);
    allocations.erase(address);
    return CUDA_SUCCESS;
}

size_t total() { return setting("STAND_IN_MEMORY", 1L << 30); }

size_t available() { return total() - setting("STAND_IN_MEMORY_OF_OTHERS", 0) - taken; }

struct Handle {
    SharedFile file;
    size_t bytes;
};
static_assert(sizeof(Handle) <= sizeof(CUipcMemHandle));

}  // namespace

SharedFile SharedFile::make(size_t bytes) {
    const int descriptor = memfd_create("stand-in", MFD_CLOEXEC);
    REQUIRE(descriptor >= 0 && ftruncate(descriptor, bytes) == 0);
    return {getpid(), descriptor, bytes};
}

char *SharedFile::map() const {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", process, descriptor);
    const int opened = open(path, O_RDWR);
    char *room = (char *)mmap(nullptr, bytes + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *start = mmap(room + GUARD, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, opened, 0);
    REQUIRE(start != MAP_FAILED && close(opened) == 0);
    return (char *)start;
}

void add_range(const void *start, size_t bytes) { ranges[(const char *)start] = bytes; }

void remove_range(const void *start) { ranges.erase((const char *)start); }

bool in_range(const void *start, size_t bytes) {
    auto range = ranges.upper_bound((const char *)start);
    if (range == ranges.begin()) return false;
    --range;
    return (const char *)start + bytes <= range->first + range->second;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice) {
    *bytes = total();
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *all) {
    *free = available();
    *all = total();
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    if (bytes > available()) return CUDA_ERROR_OUT_OF_MEMORY;
    taken += bytes;
    *address = allocate(Kind::Device, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) { return release(Kind::Device, address); }

CUresult cuMemHostAlloc(void **start, size_t bytes, unsigned) {
    *start = (void *)allocate(Kind::Pinned, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *start) { return release(Kind::Pinned, CUdeviceptr(start)); }

CUresult cuIpcGetMemHandle(CUipcMemHandle *opaque, CUdeviceptr address) {
    const Allocation &allocation = allocations.at(address);
    REQUIRE(allocation.kind == Kind::Device);
    const Handle handle = {allocation.file, allocation.bytes};
    memcpy(opaque, &handle, sizeof handle);
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *address, CUipcMemHandle opaque, unsigned flags) {
    Handle handle;
    memcpy(&handle, &opaque, sizeof handle);
    REQUIRE(flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS && handle.file.process != getpid());
    if (!setting("STAND_IN_PEER_ACCESS", 1)) return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    *address = add(Kind::Mapped, handle.file, handle.bytes);
    return CUDA_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) { return release(Kind::Mapped, address); }

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    enqueue(stream, [=] {
        REQUIRE(in_range((void *)to, bytes) && in_range((void *)from, bytes));
        memcpy((void *)to, (void *)from, bytes);
    });
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
    enqueue(stream, [=] {
        REQUIRE(in_range((void *)to, bytes));
        memset((void *)to, value, bytes);
    });
    return CUDA_SUCCESS;
}
