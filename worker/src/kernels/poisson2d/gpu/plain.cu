// The method `plain`: the textbook loop, with a thread for each column of a tile.

extern "C" __global__ void __launch_bounds__(THREADS) sweep(const Pass pass) {
    const Tile tile(pass);
    const int column = tile.strip * THREADS + threadIdx.x;
    Real largest = 0;
    if (column < pass.columns) {
        for (int row = tile.first; row < tile.end; row++) {
            const Real *u = pass.u(row);
            const long long place = pass.offset(row) + column;
            const Real value = relax(pass.f[place], u[pass.right_of(column)], u[pass.left_of(column)],
                                     pass.u(row - 1)[column], pass.u(row + 1)[column]);
            largest = larger(largest, fabs(value - u[column]));
            pass.next[place] = value;
        }
    }
    raise_to(pass.largest, largest);
}
