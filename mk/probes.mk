# Workloads with static probes, and the tests on other people's programs.

PROBE_WORKLOADS := $(addprefix $(BUILD)/workloads/,shop plugin.so tails tails-stripped bare-frames \
	storefront)

.PHONY: test-apps apps bench-probes install-libdtrace

workloads: $(PROBE_WORKLOADS)

NATIVE_DTRACEFS ?= $(BUILD)/bin/dtracefs

$(BUILD)/workloads/shop.h: t/workloads/probes/shop.d $(NATIVE_DTRACEFS)
	@mkdir -p $(@D)
	$(NATIVE_DTRACEFS) -h -s $< -o $@

$(BUILD)/workloads/shop: t/workloads/probes/shop.cc $(BUILD)/workloads/shop.h
	$(CXX) -O2 $(WORKLOAD_FLAGS) -Wall -Wextra $(WERROR) -I$(@D) $< -o $@

$(BUILD)/workloads/tails: t/workloads/probes/tails.cc
	@mkdir -p $(@D)
	$(CXX) -O2 $(WORKLOAD_FLAGS) -Wall -Wextra $(WERROR) $< -o $@

$(BUILD)/workloads/tails-stripped: t/workloads/probes/tails.cc
	@mkdir -p $(@D)
	$(CXX) -O2 $(WORKLOAD_FLAGS) -Wall -Wextra $(WERROR) -fno-plt -rdynamic -s $< -o $@

# Its only unwind rules are in .debug_frame, which strip removes.
$(BUILD)/workloads/bare-frames: t/workloads/probes/bare_frames.c
	@mkdir -p $(@D)
	$(CC) -O1 -g -Wall -Wextra $(WERROR) -fomit-frame-pointer -fno-asynchronous-unwind-tables \
		-fno-unwind-tables -Wl,--build-id $< -o $@

$(BUILD)/workloads/storefront: t/workloads/probes/storefront.c
	@mkdir -p $(@D)
	$(CC) -O1 -g $(WORKLOAD_FLAGS) -Wall -Wextra $(WERROR) -D_GNU_SOURCE -I. $< -o $@

$(BUILD)/workloads/plugin.so: t/workloads/probes/plugin.c
	@mkdir -p $(@D)
	$(CC) -O2 $(WORKLOAD_FLAGS) -Wall -Wextra $(WERROR) -shared -fPIC $< -o $@

# Build recipes link with -ldtrace, though a probe needs nothing from it. A real one is kept.
LIBDTRACE = $(DESTDIR)/usr/local/lib/libdtrace.a

install-compat: install-libdtrace

install-libdtrace:
	@mkdir -p "$$(dirname '$(LIBDTRACE)')"
	test -e '$(LIBDTRACE)' || $(AR) rc '$(LIBDTRACE)'

APPS := $(BUILD)/apps

apps: $(addprefix $(APPS)/,desk garden orchard Kiln.class cluster.tar)

# By the recipe of DTrace's own manuals, with the files that install-compat provides.
$(APPS)/desk: t/apps/programs/desk.c t/apps/programs/desk.d $(BUILD)/bin/dtracefs
	rm -rf $@.build && mkdir -p $@.build && cp $< $(<:.c=.d) $@.build
	ln -s $(abspath $(BUILD))/bin/dtracefs $@.build/dtrace
	$(AR) rc $@.build/libdtrace.a
	cd $@.build && export PATH="$$PWD:$$PATH" LIBRARY_PATH=. && dtrace -h -s desk.d && \
		$(CC) -c desk.c -o main.o && dtrace -G -s desk.d main.o && \
		$(CC) -o ../desk -ldtrace desk.o main.o

# For make lint, which compiles every C file.
$(APPS)/desk.h: t/apps/programs/desk.d $(BUILD)/bin/dtracefs
	@mkdir -p $(@D)
	$(BUILD)/bin/dtracefs -h -s $< -o $@

$(BUILD)/obj/t/apps/programs/desk.o: $(APPS)/desk.h
$(BUILD)/obj/t/apps/programs/desk.o $(BUILD)/tidy/t/apps/programs/desk.ok: \
	private LANGUAGE += -isystem $(APPS)

$(APPS)/garden: t/apps/programs/garden.go
	go build -o $@ $<

$(APPS)/orchard: t/apps/programs/orchard.rs
	@mkdir -p $(@D)
	rustc -O -o $@ $<

$(APPS)/Kiln.class: t/apps/programs/Kiln.java
	javac -d $(@D) $<

$(APPS)/cluster.tar: t/apps/make-cluster
	@mkdir -p $(@D)
	$< $@

# These need the packages that docs/applications.md names.
test-apps: apps
	$(MAKE) test-live LIVE='$(wildcard t/apps/*.sh)'

bench-probes: all
	@for series in $(KERNELS); do \
		echo 'BUILD=$(abspath $(BUILD)) t/bench/many-probes' | t/guest/run -t 900 -k $$series || exit; \
	done
