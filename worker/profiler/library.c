#include "library.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>

/* Searches the libraries that were opened with RTLD_LOCAL, which no other search sees. */
static void *in_local_libraries(const char *name) {
    struct link_map *loaded;
    if (dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, &loaded) != 0) return NULL;
    for (loaded = loaded->l_next; loaded; loaded = loaded->l_next) {
        void *library = dlopen(loaded->l_name, RTLD_LAZY | RTLD_NOLOAD);
        if (!library) continue;
        /* The profiler does not wrap this function, so what has it is MPI, or links to it. */
        void *symbol = dlsym(library, "PMPI_Comm_rank") ? dlsym(library, name) : NULL;
        dlclose(library);
        if (symbol) return symbol;
    }
    return NULL;
}

void *mpi_function(const char *name) {
    void *function = dlsym(RTLD_NEXT, name);
    return function ? function : in_local_libraries(name);
}

void *mpi_object(const char *name) {
    /* The executable may hold a copy of the object, which is then the one that MPI uses. */
    void *object = dlsym(RTLD_DEFAULT, name);
    return object ? object : in_local_libraries(name);
}

bool has_expected_mpi(void) {
    if (!mpi_function("PMPI_Init")) return false;
    bool is_open_mpi = mpi_object("ompi_mpi_comm_world") != NULL;
#ifdef OPEN_MPI
    return is_open_mpi;
#else
    return !is_open_mpi;
#endif
}
