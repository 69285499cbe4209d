.PHONY: run test lint test-worker test-runner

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
	@echo "MPICH: skipping the tests named two_hosts, which rest on Open MPI"
	MPICC=mpicc.mpich cargo test --locked -p ranksweep-worker --target-dir target/mpich --test kernels -- --skip two_hosts

test-runner:
	cargo test --locked -p ranksweep -- $(SKIP)
