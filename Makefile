.PHONY: run test lint test-worker test-runner test-gpu

# These tests make network namespaces or start Slurm.
NEED_ROOT := two_hosts slurm::
SKIP := $(if $(filter 0,$(shell id -u)),,$(addprefix --skip ,$(NEED_ROOT)))

run:
	scripts/install-packages run
	cargo build --release --locked
	target/release/ranksweep run configs/quickstart.toml
	target/release/ranksweep serve

test:
	scripts/install-packages test
	$(if $(SKIP),@echo "Not root: skipping the tests named $(NEED_ROOT)")
	$(MAKE) lint test-worker test-runner

lint:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

test-worker:
	cargo test --locked -p ranksweep-protocol -p ranksweep-worker -- $(SKIP)
	@echo "MPICH: skipping the tests named two_hosts, which rest on Open MPI, and gpu::, which ran above"
	MPICC=mpicc.mpich cargo test --locked -p ranksweep-worker --target-dir target/mpich --test kernels -- --skip two_hosts --skip gpu::

test-runner:
	cargo test --locked -p ranksweep -- $(SKIP)

# Needs a GPU. `make test` runs the same code on a stand-in.
test-gpu:
	scripts/install-packages run
	cargo test --locked -p ranksweep-worker --test kernels -- --ignored --nocapture on_a_real_gpu
