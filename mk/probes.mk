# Workloads with static probes, and the tests on other people's programs.

PROBE_WORKLOADS := $(addprefix $(BUILD)/workloads/,shop plugin.so)

.PHONY: test-apps install-libdtrace

workloads: $(PROBE_WORKLOADS)

$(BUILD)/workloads/shop.h: t/workloads/probes/shop.d $(BUILD)/bin/dtracefs
	@mkdir -p $(@D)
	$(BUILD)/bin/dtracefs -h -s $< -o $@

$(BUILD)/workloads/shop: t/workloads/probes/shop.cc $(BUILD)/workloads/shop.h
	$(CXX) -O2 -Wall -Wextra $(WERROR) -I$(@D) $< -o $@

$(BUILD)/workloads/plugin.so: t/workloads/probes/plugin.c
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra $(WERROR) -shared -fPIC $< -o $@

# Build recipes link with -ldtrace, though a probe needs nothing from it. A real one is kept.
LIBDTRACE = $(DESTDIR)/usr/local/lib/libdtrace.a

install-compat: install-libdtrace

install-libdtrace:
	@mkdir -p '$(dir $(LIBDTRACE))'
	test -e '$(LIBDTRACE)' || $(AR) rc '$(LIBDTRACE)'

# Needs the packages that t/apps/runtimes.sh names.
test-apps:
	$(MAKE) test-live LIVE='$(wildcard t/apps/*.sh)'
