# make bench-live: dtracefs beside the tracers in $(PEERS), in one guest. t/bench/live has the variables.

.PHONY: bench-live bench-incident

# QEMU can make a guest with parallel CPUs panic (status 125). The next goes on where that one was.
bench-live: all workloads
	@[ '$(TRACERS)' = dtracefs ] || [ -x '$(PEERS)/usr/bin/bpftrace' ] || { \
		echo 'set PEERS to a root folder with bpftrace, dtrace and ply: see docs/performance.md' >&2; \
		exit 1; }
	@rm -rf $(BUILD)/bench/live
	@for boot in $$(seq 12); do \
		echo "BUILD='$(abspath $(BUILD))' PEERS='$(abspath $(PEERS))' PARTS='$(PARTS)' \
			TRACERS='$(TRACERS)' ROUNDS='$(ROUNDS)' VERBOSE='$(VERBOSE)' t/bench/live" | \
			t/guest/run -p -k $(MAIN_KERNEL) -t 1200 -a oops=panic -o $(BUILD)/bench/live && exit; \
		[ $$? = 125 ] || exit 1; \
	done; exit 1

bench-incident: all
	@echo 'BUILD=$(abspath $(BUILD)) t/bench/incident' | t/guest/run -p -k $(MAIN_KERNEL) -t 1800
