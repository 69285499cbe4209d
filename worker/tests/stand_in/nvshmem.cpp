// NVSHMEM on one host: the unique id names a file that holds a barrier and every rank's heap.

#include <nvshmem_host.h>
#include <sched.h>

#include <atomic>
#include <cstring>

#include "stand_in.h"

namespace {

constexpr size_t HEAP_BYTES = 4 << 20;
constexpr int MOST_RANKS = 8;

struct Shared {
    alignas(256) char heaps[MOST_RANKS][HEAP_BYTES];
    std::atomic<long> arrivals;
} *shared;

int rank, ranks;
long barriers;

void barrier() {
    shared->arrivals++;
    for (barriers++; shared->arrivals < barriers * ranks;) sched_yield();
}

// The same place in the heap of another rank.
char *on(int other, const void *place, size_t bytes) {
    const size_t offset = (const char *)place - shared->heaps[rank];
    REQUIRE(other >= 0 && other < ranks && offset < HEAP_BYTES && in_range(place, bytes));
    return shared->heaps[other] + offset;
}

}  // namespace

void nvshmemx_vendor_get_version_info(int *major, int *minor, int *patch) {
    *major = NVSHMEM_VENDOR_MAJOR_VERSION;
    *minor = NVSHMEM_VENDOR_MINOR_VERSION;
    *patch = NVSHMEM_VENDOR_PATCH_VERSION;
}

int nvshmemx_get_uniqueid(nvshmemx_uniqueid_t *id) {
    const SharedFile file = SharedFile::make(sizeof(Shared));
    memcpy(id->internal, &file, sizeof file);
    return 0;
}

int nvshmemx_hostlib_init_attr(unsigned flags, nvshmemx_init_attr_t *attributes) {
    const nvshmemx_init_attr_t fresh = NVSHMEMX_INIT_ATTR_INITIALIZER;
    const nvshmemx_uniqueid_t fresh_id = NVSHMEMX_UNIQUEID_INITIALIZER;
    const nvshmemx_uniqueid_args_t &given = attributes->args.uid_args;
    REQUIRE(!shared && flags == NVSHMEMX_INIT_WITH_UNIQUEID && given.nranks <= MOST_RANKS);
    REQUIRE(attributes->version == fresh.version && attributes->args.version == fresh.args.version);
    REQUIRE(given.version == fresh.args.uid_args.version && given.id->version == fresh_id.version);
    SharedFile file;
    memcpy(&file, given.id->internal, sizeof file);
    shared = (Shared *)file.map();
    rank = given.myrank;
    ranks = given.nranks;
    barrier();
    return 0;
}

void nvshmemx_hostlib_finalize() { barrier(); }

// The worker allocates once.
void *nvshmem_malloc(size_t bytes) {
    if (bytes > HEAP_BYTES) return nullptr;
    REQUIRE(!in_range(shared->heaps[rank], 1));
    add_range(shared->heaps[rank], bytes);
    memset(shared->heaps[rank], 0xff, bytes);
    barrier();
    return shared->heaps[rank];
}

void nvshmem_free(void *start) {
    barrier();
    remove_range(start);
}

void nvshmemx_putmem_on_stream(void *to, const void *from, size_t bytes, int other, cudaStream_t stream) {
    enqueue(stream, [=] { memcpy(on(other, to, bytes), on(rank, from, bytes), bytes); });
}

void nvshmemx_barrier_all_on_stream(cudaStream_t stream) { enqueue(stream, barrier); }
