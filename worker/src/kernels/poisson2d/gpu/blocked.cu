// The method `blocked`: up to DEPTH iterations in one pass through memory, all in registers.
//
// A block is one warp, with a vector of columns in each lane. It moves down its tile as a wavefront:
// each iteration follows one row behind the one before it, and lanes trade neighbours by shuffles.
// Every iteration spoils one more row and column at each edge, so a warp starts DEPTH rows early
// and MARGIN columns to the left, and the lanes in its margins store nothing.

static_assert(THREADS == WARP && MARGIN >= DEPTH && MARGIN % WIDTH == 0);

// The columns of one lane. They wrap round, so a lane past the edge repeats real columns.
struct Lane {
    int first, columns[WIDTH];
    bool stores;

    __device__ Lane(const Pass &pass, const Tile &tile) {
        const int place = threadIdx.x * WIDTH;
        first = tile.strip * (WARP * WIDTH - 2 * MARGIN) - MARGIN + place;
        stores = place >= MARGIN && place < WARP * WIDTH - MARGIN && first < pass.columns;
#pragma unroll
        for (int j = 0; j < WIDTH; j++) {
            columns[j] = ((first + j) % pass.columns + pass.columns) % pass.columns;
        }
    }

    __device__ Vector load(const Real *row) const {
        Vector vector;
#pragma unroll
        for (int j = 0; j < WIDTH; j++) vector.at[j] = row[columns[j]];
        return vector;
    }
};

// The rows that one iteration has in flight.
struct Stage {
    Vector up, centre, f;
    Real largest;

    // Returns the centre row one iteration later. `counts` is false while the stage is still filling
    // and its rows are spoilt.
    __device__ Vector relaxed(const Vector &down, bool counts) {
        const Real left = __shfl_up_sync(ALL_LANES, centre.at[WIDTH - 1], 1);
        const Real right = __shfl_down_sync(ALL_LANES, centre.at[0], 1);
        Vector next;
#pragma unroll
        for (int j = 0; j < WIDTH; j++) {
            next.at[j] = relax(f.at[j], j + 1 < WIDTH ? centre.at[(j + 1) % WIDTH] : right,
                               j > 0 ? centre.at[(j + WIDTH - 1) % WIDTH] : left, up.at[j], down.at[j]);
            largest = larger(largest, fabs(next.at[j] - centre.at[j]));
        }
        // A spoilt update is computed and then dropped. Skipping it would put a branch between stages.
        largest = counts ? largest : 0;
        return next;
    }
};

// SHORT is for a pass of fewer than DEPTH iterations, whose spare stages hand their rows on unchanged.
template <bool SHORT> __device__ inline void wavefront(const Pass &pass) {
    const Tile tile(pass);
    const Lane lane(pass, tile);
    const int start = tile.first - DEPTH, stop = tile.end + DEPTH;
    Stage stages[DEPTH] = {};
    Vector u_ahead = lane.load(pass.u(start)), f_ahead = lane.load(pass.f + pass.offset(start));
    // Unrolling lets the rows change roles without moving between registers.
#pragma unroll 2
    for (int row = start; row < stop; row++) {
        Vector down = u_ahead, f = f_ahead;
        const int ahead = min(row + 1, stop - 1);
        u_ahead = lane.load(pass.u(ahead));
        f_ahead = lane.load(pass.f + pass.offset(ahead));
#pragma unroll
        for (int i = 0; i < DEPTH; i++) {
            const Stage before = stages[i];
            const bool idle = SHORT && i >= pass.iterations;
            const Vector next = idle ? before.centre : stages[i].relaxed(down, row - start >= 2 * i + 2);
            stages[i] = {before.centre, down, f, stages[i].largest};
            down = next;
            f = before.f;
        }
        if (lane.stores && row - DEPTH >= tile.first) {
            *(Vector *)(pass.next + pass.offset(row - DEPTH) + lane.first) = down;
        }
    }
#pragma unroll
    for (int i = 0; i < DEPTH; i++) raise_to(pass.largest + i, lane.stores ? stages[i].largest : 0);
}

extern "C" __global__ void __launch_bounds__(THREADS) sweep(const Pass pass) {
    if (pass.iterations == DEPTH) {
        wavefront<false>(pass);
    } else {
        wavefront<true>(pass);
    }
}
