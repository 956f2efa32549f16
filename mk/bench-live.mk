# make bench-live: dtracefs against Debian's bpftrace, in a guest on each of $(KERNELS).

.PHONY: bench-live bench-incident

bench-live: all workloads
	@command -v bpftrace > /dev/null || { echo 'this needs the package bpftrace' >&2; exit 1; }
	@for series in $(KERNELS); do \
		echo 'BUILD=$(abspath $(BUILD)) t/bench/live' | t/guest/run -p -k $$series || exit; \
	done

bench-incident: all
	@echo 'BUILD=$(abspath $(BUILD)) t/bench/incident' | t/guest/run -p -k $(MAIN_KERNEL) -t 1800
