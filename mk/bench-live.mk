# make bench-live: dtracefs beside the tracers in $(PEERS), in one guest. t/bench/live has the variables.

.PHONY: bench-live bench-incident

bench-live: all workloads
	@[ '$(TRACERS)' = dtracefs ] || [ -x '$(PEERS)/usr/bin/bpftrace' ] || { \
		echo 'set PEERS to a root folder with bpftrace, dtrace and ply: see docs/performance.md' >&2; \
		exit 1; }
	@echo "BUILD='$(abspath $(BUILD))' PEERS='$(abspath $(PEERS))' PARTS='$(PARTS)' \
		TRACERS='$(TRACERS)' ROUNDS='$(ROUNDS)' VERBOSE='$(VERBOSE)' t/bench/live" | \
		t/guest/run -p -k $(MAIN_KERNEL) -t 1800

bench-incident: all
	@echo 'BUILD=$(abspath $(BUILD)) t/bench/incident' | t/guest/run -p -k $(MAIN_KERNEL) -t 1800
