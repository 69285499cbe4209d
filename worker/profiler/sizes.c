#include "sizes.h"

#include <pthread.h>
#include <stdlib.h>

#include "library.h"

uint64_t size_of(MPI_Count count, MPI_Datatype type) {
    MPI_Count size = 0;
    if (count > 0) REAL(Type_size_x)(type, &size);
    return (uint64_t)count * (uint64_t)size;
}

uint64_t size_received(const MPI_Status *status) {
    MPI_Count bytes = 0;
    REAL(Get_elements_x)(status, MPI_BYTE, &bytes);
    return bytes > 0 ? (uint64_t)bytes : 0;
}

int own_rank(MPI_Comm comm) {
    int rank = 0;
    REAL(Comm_rank)(comm, &rank);
    return rank;
}

int group_size(MPI_Comm comm) {
    int size = 0;
    REAL(Comm_size)(comm, &size);
    return size;
}

int peer_count(MPI_Comm comm) {
    int is_inter = 0, size = 0;
    REAL(Comm_test_inter)(comm, &is_inter);
    if (!is_inter) return group_size(comm);
    REAL(Comm_remote_size)(comm, &size);
    return size;
}

int neighbour_count(MPI_Comm comm) {
    int topology = MPI_UNDEFINED, count = 0, sources, is_weighted;
    REAL(Topo_test)(comm, &topology);
    if (topology == MPI_CART) {
        REAL(Cartdim_get)(comm, &count);
        count *= 2;
    } else if (topology == MPI_GRAPH) {
        REAL(Graph_neighbors_count)(comm, own_rank(comm), &count);
    } else if (topology == MPI_DIST_GRAPH) {
        REAL(Dist_graph_neighbors_count)(comm, &sources, &count, &is_weighted);
    }
    return count;
}

/* The persistent requests that have not been freed, in a hash table with chains. */
struct persistent {
    MPI_Request request;
    uint64_t bytes;
    struct persistent *next;
};

/* A prime, since handles may be aligned addresses. */
enum { CHAINS = 4093 };
static struct persistent *chains[CHAINS];
static pthread_mutex_t chains_lock = PTHREAD_MUTEX_INITIALIZER;

/* Gives the link that leads to a request's entry, or the null at the end of its chain. */
static struct persistent **link_to(MPI_Request request) {
    struct persistent **link = &chains[(uintptr_t)request % CHAINS];
    while (*link && (*link)->request != request) link = &(*link)->next;
    return link;
}

uint64_t remember_request(MPI_Request request, uint64_t bytes) {
    pthread_mutex_lock(&chains_lock);
    struct persistent **link = link_to(request);
    if (!*link) *link = calloc(1, sizeof **link);
    if (!*link) abort();
    (*link)->request = request;
    (*link)->bytes = bytes;
    pthread_mutex_unlock(&chains_lock);
    return 0;
}

void forget_request(MPI_Request request) {
    pthread_mutex_lock(&chains_lock);
    struct persistent **link = link_to(request);
    struct persistent *entry = *link;
    if (entry) *link = entry->next;
    pthread_mutex_unlock(&chains_lock);
    free(entry);
}

uint64_t size_of_requests(int count, const MPI_Request *requests) {
    uint64_t bytes = 0;
    pthread_mutex_lock(&chains_lock);
    for (int index = 0; index < count; index++) {
        struct persistent *entry = *link_to(requests[index]);
        if (entry) bytes += entry->bytes;
    }
    pthread_mutex_unlock(&chains_lock);
    return bytes;
}
