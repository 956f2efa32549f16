# make test, and its parts.

KERNELS ?= 6.1 6.12
BARE ?= $(sort $(wildcard t/bare/t*.sh))
LIVE ?= $(sort $(wildcard t/live/t*.sh))
LONG ?= $(sort $(wildcard t/long/t*.sh))
HOST ?= $(sort $(wildcard t/host/t*.sh))

WORKLOAD_SOURCES := $(wildcard t/workloads/*.c)
WORKLOADS := $(WORKLOAD_SOURCES:t/workloads/%.c=$(BUILD)/workloads/%)
HELPER_SOURCES := $(wildcard t/helpers/*.c)
BOOTS := $(KERNELS:%=boot-%)

.PHONY: test test-host test-plain test-sanitized test-live test-long test-bare workloads fuzz $(BOOTS)

test: test-host fuzz test-bare test-live

test-host: test-plain test-sanitized

# $(call prove_host,BUILD_FOLDER)
prove_host = BUILD='$(abspath $1)' prove -j$$(nproc) --exec '' \
	$(UNIT_TESTS:$(BUILD)/%=$1/%) $(HOST)

test-plain: all static unit-tests
	@$(call prove_host,$(BUILD))

test-sanitized: sanitized | test-plain
	@$(call prove_host,$(BUILD)/sanitized)

LIVE_RESULTS = $(foreach series,$(KERNELS),$(addprefix $(BUILD)/live/$(series)/,$(notdir $(LIVE:=.tap))))

# What the failed checks said comes last, where the end of a log shows it.
test-live: $(BOOTS)
	@prove -Q --exec cat $(LIVE_RESULTS) || \
		{ grep -ahE '^(not ok|# )' $(LIVE_RESULTS) | head -n 200; false; }

# Live tests that take too long for make test.
test-long:
	@$(MAKE) test-live LIVE='$(LONG)'

# Guests start only once all else that was asked for is done.
BEFORE_GUESTS := $(filter lint,$(MAKECMDGOALS)) $(if $(filter test,$(MAKECMDGOALS)),test-host fuzz)

# Each of these boots guests of its own, which hold only busybox and the static build.
test-bare: static | $(BEFORE_GUESTS)
	@BUILD='$(abspath $(BUILD))' prove --exec '' $(BARE) :: $(KERNELS)

# Under -j the guests run side by side.
$(BOOTS): boot-%: all static workloads | $(BEFORE_GUESTS) \
		$(if $(filter test test-bare,$(MAKECMDGOALS)),test-bare)
	@BUILD='$(abspath $(BUILD))' t/guest/batch $* $(BUILD)/live/$* $(LIVE)

# Programs that the host tests run, built from the unit tests' support code.
unit-tests: $(HELPER_SOURCES:t/%.c=$(BUILD)/%)

$(BUILD)/helpers/%: $(BUILD)/obj/t/helpers/%.o $(call objects,$(UNIT_SUPPORT)) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PACKAGE_LIBS) -lcmocka -o $@

workloads: $(WORKLOADS)

$(BUILD)/workloads/%: $(BUILD)/obj/t/workloads/%.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $< -pthread -o $@

# 32-bit, with no C library, so that no multilib is needed. Such a program defines _start.
CC32 ?= $(CC) -m32
FREESTANDING := -std=gnu11 -I. -ffreestanding -fno-pie -fno-stack-protector

$(BUILD)/tidy/t/workloads/%32.ok: LANGUAGE = $(FREESTANDING) -m32

$(BUILD)/obj/t/workloads/%32.o: t/workloads/%32.c
	@mkdir -p $(@D)
	$(CC32) $(FREESTANDING) -Wall -Wextra $(WERROR) $(CFLAGS) -MMD -MP -MF $(@:.o=.deps) -c $< -o $@

$(BUILD)/workloads/%32: $(BUILD)/obj/t/workloads/%32.o
	@mkdir -p $(@D)
	$(CC32) -static -nostdlib $< -o $@

-include $(patsubst %.o,%.deps,$(call objects,$(WORKLOAD_SOURCES) $(HELPER_SOURCES)))
