/* Works out the bytes of a call. It is used only after the call has accepted its arguments. */
#pragma once

#include <mpi.h>
#include <stdint.h>

/* The type is not looked at if the count is zero. */
uint64_t size_of(MPI_Count count, MPI_Datatype type);

/* The size of the message that a receive got. */
uint64_t size_received(const MPI_Status *status);

/* The size of `length` blocks of one type, or of a type each. Counts may be of any width. */
#define SIZE_OF_ALL(length, counts, type)                                  \
    ({                                                                     \
        MPI_Count sum = 0;                                                 \
        for (int block = (length); block-- > 0;) sum += (counts)[block];   \
        size_of(sum, type);                                                \
    })
#define SIZE_OF_EACH(length, counts, types)                                                     \
    ({                                                                                          \
        uint64_t sum = 0;                                                                       \
        for (int block = (length); block-- > 0;) sum += size_of((counts)[block], (types)[block]); \
        sum;                                                                                    \
    })

int own_rank(MPI_Comm comm);
int group_size(MPI_Comm comm);
/* How many ranks an all-to-all sends to, which on an intercommunicator are the other side's. */
int peer_count(MPI_Comm comm);
/* How many ranks a neighbourhood collective sends to. */
int neighbour_count(MPI_Comm comm);

/* A persistent request moves its bytes each time that it is started. Making it moves none, so
   `remember_request` gives 0. */
uint64_t remember_request(MPI_Request request, uint64_t bytes);
void forget_request(MPI_Request request);
uint64_t size_of_requests(int count, const MPI_Request *requests);
