/* The program's MPI library, which is found at run time.

   The profiler links to no MPI. It is also loaded into shells and other helpers of a launch, and
   into programs such as Python that open their MPI late. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* Finds a function or an object of the MPI library, and never the profiler's own. Gives null if
   there is none. */
void *mpi_function(const char *name);
void *mpi_object(const char *name);

/* Whether the library has the handles and constants that the profiler was compiled for. */
bool has_expected_mpi(void);

/* The library's own function, such as `REAL(Send)`. Each use looks it up once. */
#define REAL(name)                                                          \
    ({                                                                      \
        static __typeof__(&PMPI_##name) known;                              \
        __auto_type function = __atomic_load_n(&known, __ATOMIC_RELAXED);   \
        if (!function) {                                                    \
            function = mpi_function("PMPI_" #name);                         \
            __atomic_store_n(&known, function, __ATOMIC_RELAXED);           \
        }                                                                   \
        function;                                                           \
    })

/* Open MPI's constants, such as MPI_COMM_WORLD, are the addresses of objects in its library. */
#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, object)                                \
    ({                                                                      \
        static void *known;                                                 \
        void *address = __atomic_load_n(&known, __ATOMIC_RELAXED);          \
        if (!address) {                                                     \
            address = mpi_object(#object);                                  \
            __atomic_store_n(&known, address, __ATOMIC_RELAXED);            \
        }                                                                   \
        (type)address;                                                      \
    })
#endif
