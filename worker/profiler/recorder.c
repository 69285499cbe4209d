#include "recorder.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* What one thread has recorded. When the thread ends, the next new one takes it over. */
struct ledger {
    bool is_in_call;
    uint64_t entered_at;
    /* The ticks at which this thread was the last to leave MPI, less those at which it was the first
       to enter. Summed over threads, that is the time in which any of them was in MPI. */
    uint64_t busy_ticks;
    struct totals calls[CALL_KINDS];
    bool has_thread;
    struct ledger *next;
};

static atomic_bool is_recording;
static bool has_concurrent_calls;
static bool uses_cycle_counter;
static uint64_t start_ticks, start_nanoseconds;

/* It has a cache line to itself, since all threads write to it. */
static struct {
    _Alignas(128) atomic_uint count;
} threads_in_mpi;

static pthread_mutex_t ledgers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct ledger *ledgers;
static pthread_key_t thread_end;

/* A preloaded library may use this model, in which reading the variable takes no function call. */
static _Thread_local struct ledger *own_ledger __attribute__((tls_model("initial-exec")));

static uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The processor's counter is read in half the time that the system's clock takes. */
static inline uint64_t ticks(void) {
#ifdef __x86_64__
    if (uses_cycle_counter) return __builtin_ia32_rdtsc();
#endif
    return nanoseconds();
}

/* Linux keeps time by that counter only while it runs evenly, and alike on all cores. */
static bool is_cycle_counter_sound(void) {
    char name[8] = "";
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    if (!file) return false;
    bool is_sound = fgets(name, sizeof name, file) && strcmp(name, "tsc\n") == 0;
    fclose(file);
    return is_sound;
}

static void release_ledger(void *ledger) {
    own_ledger = NULL;
    pthread_mutex_lock(&ledgers_lock);
    ((struct ledger *)ledger)->has_thread = false;
    pthread_mutex_unlock(&ledgers_lock);
}

__attribute__((noinline)) static struct ledger *take_ledger(void) {
    pthread_mutex_lock(&ledgers_lock);
    struct ledger *ledger = ledgers;
    while (ledger && ledger->has_thread) ledger = ledger->next;
    if (!ledger) {
        ledger = calloc(1, sizeof *ledger);
        if (!ledger) abort();
        ledger->next = ledgers;
        ledgers = ledger;
    }
    ledger->has_thread = true;
    pthread_mutex_unlock(&ledgers_lock);
    pthread_setspecific(thread_end, ledger);
    return own_ledger = ledger;
}

bool enter(void) {
    if (!atomic_load_explicit(&is_recording, memory_order_acquire)) return false;
    struct ledger *ledger = own_ledger ? own_ledger : take_ledger();
    if (ledger->is_in_call) return false;
    ledger->is_in_call = true;
    bool is_first = !has_concurrent_calls || atomic_fetch_add(&threads_in_mpi.count, 1) == 0;
    ledger->entered_at = ticks();
    if (is_first) ledger->busy_ticks -= ledger->entered_at;
    return true;
}

uint64_t *leave(enum call call) {
    uint64_t now = ticks();
    struct ledger *ledger = own_ledger;
    bool is_last = !has_concurrent_calls || atomic_fetch_sub(&threads_in_mpi.count, 1) == 1;
    if (is_last) ledger->busy_ticks += now;
    ledger->is_in_call = false;

    struct totals *totals = &ledger->calls[call];
    totals->count += 1;
    totals->time += now - ledger->entered_at;
    return &totals->bytes;
}

void start_recording(bool is_concurrent) {
    has_concurrent_calls = is_concurrent;
    uses_cycle_counter = is_cycle_counter_sound();
    if (pthread_key_create(&thread_end, release_ledger) != 0) abort();
    start_nanoseconds = nanoseconds();
    start_ticks = ticks();
    is_recording = true;
}

void stop_recording(struct recording *recording) {
    is_recording = false;
    uint64_t stop_ticks = ticks();
    uint64_t wall = nanoseconds() - start_nanoseconds;

    *recording = (struct recording){0};
    /* A call that has not returned ends now. */
    uint64_t busy_ticks = threads_in_mpi.count > 0 ? stop_ticks : 0;
    uint64_t call_ticks = 0;
    pthread_mutex_lock(&ledgers_lock);
    for (struct ledger *ledger = ledgers; ledger; ledger = ledger->next) {
        busy_ticks += ledger->busy_ticks;
        if (ledger->is_in_call && !has_concurrent_calls) busy_ticks += stop_ticks;
        for (int call = 0; call < CALL_KINDS; call++) {
            recording->calls[call].count += ledger->calls[call].count;
            recording->calls[call].time += ledger->calls[call].time;
            recording->calls[call].bytes += ledger->calls[call].bytes;
            call_ticks += ledger->calls[call].time;
        }
    }
    pthread_mutex_unlock(&ledgers_lock);

    /* Calls that overlap share their time, so that all calls add up to the rank's time in MPI. */
    double busy_time = (double)wall * (double)busy_ticks / (double)(stop_ticks - start_ticks + 1);
    double nanoseconds_per_tick = call_ticks > 0 ? busy_time / (double)call_ticks : 0;
    for (int call = 0; call < CALL_KINDS; call++) {
        struct totals *totals = &recording->calls[call];
        totals->time = (uint64_t)((double)totals->time * nanoseconds_per_tick);
        recording->mpi_time += totals->time;
    }
    recording->other_time = wall > recording->mpi_time ? wall - recording->mpi_time : 0;
}
