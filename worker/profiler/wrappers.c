/* The functions that stand in for MPI's own.

   Each has both names, MPI_Send and PMPI_Send. Open MPI's three Fortran bindings and much of
   MPICH's mpi_f08 go straight to the second, with their arguments converted, so C's functions see
   the calls of every language. What MPI calls under either name to carry out a call is not counted,
   since `enter` refuses a call within a call. */

#include "library.h"
#include "recorder.h"
#include "report.h"
#include "resources.h"
#include "sizes.h"

/* `EACH(f, (int, a), (int, b))` is `f(int, a), f(int, b)`, for up to 13 parameters. */
#define EACH(f, ...) CHOOSE(__VA_ARGS__, EACH13, EACH12, EACH11, EACH10, EACH9, EACH8, EACH7, EACH6, EACH5, EACH4, EACH3, EACH2, EACH1, )(f, __VA_ARGS__)
#define CHOOSE(p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, chosen, ...) chosen
#define EACH1(f, pair) f pair
#define EACH2(f, pair, ...) f pair, EACH1(f, __VA_ARGS__)
#define EACH3(f, pair, ...) f pair, EACH2(f, __VA_ARGS__)
#define EACH4(f, pair, ...) f pair, EACH3(f, __VA_ARGS__)
#define EACH5(f, pair, ...) f pair, EACH4(f, __VA_ARGS__)
#define EACH6(f, pair, ...) f pair, EACH5(f, __VA_ARGS__)
#define EACH7(f, pair, ...) f pair, EACH6(f, __VA_ARGS__)
#define EACH8(f, pair, ...) f pair, EACH7(f, __VA_ARGS__)
#define EACH9(f, pair, ...) f pair, EACH8(f, __VA_ARGS__)
#define EACH10(f, pair, ...) f pair, EACH9(f, __VA_ARGS__)
#define EACH11(f, pair, ...) f pair, EACH10(f, __VA_ARGS__)
#define EACH12(f, pair, ...) f pair, EACH11(f, __VA_ARGS__)
#define EACH13(f, pair, ...) f pair, EACH12(f, __VA_ARGS__)
#define PARAMETER(type, name) type name
#define ARGUMENT(type, name) name

/* Begins the definition of a function under both its names. */
#define STAND_IN(name, ...)                                                                        \
    __attribute__((visibility("default"), alias("PMPI_" #name))) int MPI_##name(__VA_ARGS__);     \
    __attribute__((visibility("default"))) int PMPI_##name(__VA_ARGS__)

#define WRAPPER(name, call, preparation, bytes, ...)           \
    STAND_IN(name, EACH(PARAMETER, __VA_ARGS__)) {             \
        __auto_type real = REAL(name);                         \
        preparation;                                           \
        bool counts = enter();                                 \
        int result = real(EACH(ARGUMENT, __VA_ARGS__));        \
        if (counts) {                                          \
            uint64_t *total_bytes = leave(call);               \
            if (result == MPI_SUCCESS) *total_bytes += bytes;  \
        }                                                      \
        return result;                                         \
    }

/* A blocking receive learns the size of its message from a status, which it may have to supply. */
#define WITH_STATUS MPI_Status own_status; if (status == MPI_STATUS_IGNORE) status = &own_status

#define COUNT int
#define OFFSET int
#define CALL(name, bytes, ...) WRAPPER(name, CALL_##name, , bytes, __VA_ARGS__)
#define RECEIVING(name, ...) WRAPPER(name, CALL_##name, WITH_STATUS, size_received(status), __VA_ARGS__)
#include "calls.h"

/* The forms with large counts are counted as the usual ones. Open MPI 5 has none. */
#if MPI_VERSION >= 4
#undef COUNT
#undef OFFSET
#undef CALL
#undef RECEIVING
#define LARGE_COUNTS_ONLY
#define COUNT MPI_Count
#define OFFSET MPI_Aint
#define CALL(name, bytes, ...) WRAPPER(name##_c, CALL_##name, , bytes, __VA_ARGS__)
#define RECEIVING(name, ...) WRAPPER(name##_c, CALL_##name, WITH_STATUS, size_received(status), __VA_ARGS__)
#include "calls.h"
#endif

STAND_IN(Request_free, MPI_Request *request) {
    if (request) forget_request(*request);
    return REAL(Request_free)(request);
}

/* Some libraries start through their own MPI_Init_thread, or end through their own MPI_Finalize. */
static enum { UNSTARTED, STARTING, RUNNING, ENDED } phase;

/* Tells whether this is the call that starts MPI. It ends a program of another MPI, whose handles
   would not even pass through the wrappers whole. */
static bool prepare_start(void) {
    if (phase != UNSTARTED) return false;
    if (!has_expected_mpi()) give_up_on_other_mpi();
    phase = STARTING;
    return true;
}

static void start(void) {
    int level = MPI_THREAD_SINGLE;
    REAL(Query_thread)(&level);
    report_start();
    start_resources();
    start_recording(level == MPI_THREAD_MULTIPLE);
    phase = RUNNING;
}

STAND_IN(Init, int *argc, char ***argv) {
    bool is_outermost = prepare_start();
    int result = REAL(Init)(argc, argv);
    if (is_outermost && result == MPI_SUCCESS) start();
    return result;
}

STAND_IN(Init_thread, int *argc, char ***argv, int required, int *provided) {
    bool is_outermost = prepare_start();
    int result = REAL(Init_thread)(argc, argv, required, provided);
    if (is_outermost && result == MPI_SUCCESS) start();
    return result;
}

STAND_IN(Finalize, void) {
    if (phase == RUNNING) {
        phase = ENDED;
        static struct recording recording;
        stop_recording(&recording);
        struct resources resources = used_resources();
        report(&recording, &resources);
    }
    return REAL(Finalize)();
}
