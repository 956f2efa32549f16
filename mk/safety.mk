# What the safety tests need, and ordinary programs on a kernel that seems to lack a feature.

.PHONY: test-without

workloads: $(BUILD)/workloads/refuse.so

$(BUILD)/workloads/refuse.so: t/workloads/preload/refuse.c
	@mkdir -p $(@D)
	$(COMPILE) -shared -fPIC $< -o $@

test-without: for-guests
	@$(call run_batches,$(call batches,$(KERNELS),t/long/t2090-without.sh))
