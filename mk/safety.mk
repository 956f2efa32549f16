# What the safety tests need, and the live tests on a kernel that seems to lack a feature.

WITHOUT ?= hist eprobe kprobe btf perf

.PHONY: test-without

workloads: $(BUILD)/workloads/refuse.so

$(BUILD)/workloads/refuse.so: t/workloads/preload/refuse.c
	@mkdir -p $(@D)
	$(COMPILE) -shared -fPIC $< -o $@

# It takes as long as test-live for each value.
test-without: all static workloads
	@for feature in $(WITHOUT); do for series in $(KERNELS); do \
		BUILD='$(abspath $(BUILD))' t/guest/without $$feature $$series \
			$(BUILD)/without/$$feature/$$series $(LIVE) || exit; \
	done; done
	@prove -Q --exec cat $(foreach feature,$(WITHOUT),$(foreach series,$(KERNELS), \
		$(addprefix $(BUILD)/without/$(feature)/$(series)/,$(notdir $(LIVE:=.tap)))))
