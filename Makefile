.PHONY: run release dist test lint test-worker test-runner test-web test-firefox test-tls test-gpu test-openapi
.PHONY: bench bench-kernels bench-profiler bench-together bench-best bench-service bench-commands bench-build

# These tests make network namespaces, mount a disk or start a scheduler.
NEED_ROOT := two_hosts as_root::
SKIP := $(if $(filter 0,$(shell id -u)),,$(addprefix --skip ,$(NEED_ROOT)))

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
RELEASE := $(TARGET)/release/ranksweep

run: release
	$(RELEASE) run configs/quickstart.toml
	$(RELEASE) serve

release:
	scripts/install-packages run
	cargo build --release --locked

# RHEL 8 has this glibc. The worker is built as usual, since it belongs to this system's MPI.
# The runner is built once for many, so it gets full optimisation.
OLDEST_GLIBC := 2.28

dist:
	scripts/install-packages dist
	cargo build --release --locked -p ranksweep-worker
	CARGO_PROFILE_RELEASE_OPT_LEVEL=3 scripts/build-portable $(TARGET)/portable $(OLDEST_GLIBC) --locked -p ranksweep
	scripts/dist $(OLDEST_GLIBC)

test:
	scripts/install-packages test
	$(if $(SKIP),@echo "Not root: skipping the tests named $(NEED_ROOT)")
	$(MAKE) lint test-worker test-runner test-web

lint: web/node_modules
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cd web && npm run lint

# The whole workspace is built each time, so that all parts share one build of their libraries.
CARGO_TEST := cargo test --locked --workspace

test-worker:
	$(CARGO_TEST) --bin ranksweep-worker --test kernels -- $(SKIP)
	@echo "MPICH: skipping the tests named two_hosts, which rest on Open MPI, and gpu::, which ran above"
	MPICC=mpicc.mpich cargo test --locked -p ranksweep-worker --target-dir $(TARGET)/mpich --test kernels -- --skip two_hosts --skip gpu::

# Many of these tests wait for other processes, so twice as many run as there are cores.
test-runner:
	$(CARGO_TEST) --lib --test it -- --test-threads $$((2 * $$(nproc))) $(SKIP)

test-web: web/node_modules
	$(CARGO_TEST) --test it --no-run
	cd web && export RANKSWEEP=$(TARGET)/debug/ranksweep && npm run types && npm test

# The browser tests again, which `make test` has no time for. Each needs its program installed.
test-firefox:
	FIREFOX=$$(which $${FIREFOX:-firefox}) && export FIREFOX && $(MAKE) test-web

test-tls:
	TLS_PROXY=$$(which $${TLS_PROXY:-nginx}) && export TLS_PROXY && $(MAKE) test-web

web/node_modules: web/package-lock.json
	cd web && npm ci
	touch $@

# Needs a GPU. `make test` runs the same code on a stand-in.
test-gpu:
	scripts/install-packages run
	cargo test --locked -p ranksweep-worker --test kernels -- --ignored --nocapture --test-threads 1 on_a_real_gpu

test-openapi: release
	scripts/test-openapi $(RELEASE) $(TARGET)/schemathesis

# Every figure of docs/performance.md that needs nothing from outside. No two may run at once.
.NOTPARALLEL:
bench: bench-kernels bench-together bench-best bench-profiler bench-service bench-commands bench-build

bench-kernels: release
	for study in configs/bench/*.toml configs/ceilings.toml; do $(RELEASE) run $$study --data $(TARGET)/bench/kernels || exit; done

bench-together: release
	scripts/bench-together $(RELEASE)

bench-profiler: release
	$${MPICC:-mpicc} -O2 worker/benches/profiler.c -ldl -o $(TARGET)/bench-profiler
	for threads in '' concurrent; do $(RELEASE)-worker --profile $(TARGET)/bench-profiler $$threads | grep -v '^@' || exit; done

bench-best:
	CASES=2000 $(CARGO_TEST) --test it best::simulation -- --nocapture

# SCALE=10 makes the service's database ten times as large.
bench-service: release
	scripts/bench-service $(RELEASE) $(TARGET)/bench $(SCALE)

bench-commands: release
	scripts/bench-commands $(RELEASE) $(TARGET)/bench

# A clean build is to take no longer than at this release.
bench-build:
	scripts/install-packages run
	scripts/bench-build a293d2d
