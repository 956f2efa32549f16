# Longer runs for pushdown. docs/pushdown.md has their results.

# The fixed parts of the scripts that --emit-sh prints are built into the program.
$(BUILD)/obj/histtrigger/shell/parts.o: $(wildcard histtrigger/shell/parts/*.sh)

.PHONY: test-pushdown bench-pushdown

PROGRAMS ?= 1000

test-pushdown: all workloads
	@for series in $(KERNELS); do \
		echo 'BUILD=$(abspath $(BUILD)) PROGRAMS=$(PROGRAMS) t/live/t1610-pushdown-generated.sh' | \
			t/guest/run -k $$series -t 7200 > $(BUILD)/pushdown-$$series.tap; \
	done; prove --exec cat $(KERNELS:%=$(BUILD)/pushdown-%.tap)

bench-pushdown: all workloads
	@for series in $(KERNELS); do \
		echo 'BUILD=$(abspath $(BUILD)) t/bench/pushdown-costs' | t/guest/run -p -k $$series || exit; \
	done
