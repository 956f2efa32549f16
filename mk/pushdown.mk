# Longer runs for pushdown. docs/pushdown.md has their results.

# The fixed parts of the scripts that --emit-sh prints are built into the program.
$(BUILD)/obj/histtrigger/shell/parts.o: $(wildcard histtrigger/shell/parts/*.sh)

.PHONY: test-pushdown bench-pushdown

test-pushdown: for-guests
	@PROGRAMS=$${PROGRAMS:-1000} TEST_SECONDS=7200 \
		$(call run_batches,$(call batches,$(KERNELS),t/live/t1610-pushdown-generated.sh))

bench-pushdown: all workloads
	@for series in $(KERNELS); do \
		echo 'BUILD=$(abspath $(BUILD)) t/bench/pushdown-costs' | t/guest/run -p -k $$series || exit; \
	done
