# make test, and its parts.

# make test runs every live test on MAIN_KERNEL, and those of SHORT on SHORT_KERNELS.
MAIN_KERNEL ?= 6.12
KERNELS ?= 6.1 6.12
SHORT_KERNELS ?= 5.10 6.1-early
ALL_KERNELS ?= 5.10 6.1-early 6.1 6.12 newest board
GUESTS ?= 2
JOBS ?= $(shell nproc)

BARE ?= $(sort $(wildcard t/bare/t*.sh))
LIVE ?= $(sort $(wildcard t/live/t*.sh))
LONG ?= $(sort $(wildcard t/long/t*.sh))
HOST ?= $(sort $(wildcard t/host/t*.sh))
SHORT ?= $(wildcard $(foreach topic,guest readme ordinary kernel-state,t/live/t*-$(topic).sh))

WORKLOAD_SOURCES := $(wildcard t/workloads/*.c)
WORKLOADS := $(WORKLOAD_SOURCES:t/workloads/%.c=$(BUILD)/workloads/%)
HELPER_SOURCES := $(filter-out t/helpers/compare_layouts.c,$(wildcard t/helpers/*.c))

.PHONY: test test-host test-plain test-sanitized test-live test-short test-long test-bare test-kernels \
	for-guests workloads fuzz

ifeq ($(MAKELEVEL),0)
ifneq ($(filter test test-%,$(MAKECMDGOALS)),)
MAKEFLAGS += -j$(JOBS)
endif
endif

# $(call batches,KERNELS,TESTS) and $(call run_batches,BATCHES). The longest batches should come first.
batches = $(foreach kernel,$1,'$(kernel) $2')
run_batches = BUILD='$(abspath $(BUILD))' t/guest/suite $(GUESTS) $1

# About half, so that two guests can share one kernel's tests.
EARLY_LIVE = $(filter $(addprefix t/live/t,0% 10% 11% 14% 15%),$(LIVE))

# Guests start only once all else that was asked for is done, so that they have the cores.
test: test-host fuzz for-guests for-guests-armhf | $(filter lint,$(MAKECMDGOALS))
	@$(call run_batches,$(call batches,$(MAIN_KERNEL),$(EARLY_LIVE)) \
		$(call batches,$(MAIN_KERNEL),$(filter-out $(EARLY_LIVE),$(LIVE))) \
		$(call batches,$(SHORT_KERNELS),$(SHORT)) $(call batches,$(MAIN_KERNEL),$(BARE)))
	@$(MAKE) test-armhf LIVE='$(SHORT_armhf)' BARE=

test-host: test-plain test-sanitized

# $(call prove_host,BUILD_FOLDER). Several tests mostly sleep, and the longest of them is the last.
prove_host = BUILD='$(abspath $1)' prove -j$$((2 * $(JOBS))) --reverse --timer --exec '' \
	$(UNIT_TESTS:$(BUILD)/%=$1/%) $(HOST)

test-plain: all static unit-tests
	@$(call prove_host,$(BUILD))

test-sanitized: sanitized | test-plain
	@$(call prove_host,$(BUILD)/sanitized)

for-guests: all static workloads $(BUILD)/helpers/compare_layouts

test-live: for-guests
	@$(call run_batches,$(call batches,$(KERNELS),$(LIVE)))

test-short: for-guests
	@$(call run_batches,$(call batches,$(KERNELS),$(SHORT)))

test-long: for-guests
	@$(call run_batches,$(call batches,$(KERNELS),$(LONG)))

test-bare: static
	@$(call run_batches,$(call batches,$(KERNELS),$(BARE)))

test-kernels: for-guests
	@$(call run_batches,$(call batches,$(ALL_KERNELS),$(LONG)) $(call batches,$(ALL_KERNELS),$(LIVE)) \
		$(call batches,$(ALL_KERNELS),$(BARE)))

# Programs that the host tests run, built from the unit tests' support code.
unit-tests: $(HELPER_SOURCES:t/%.c=$(BUILD)/%)

$(BUILD)/helpers/%: $(BUILD)/obj/t/helpers/%.o $(call objects,$(UNIT_SUPPORT)) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PACKAGE_LIBS) -lcmocka -o $@

# The guests run this one, and those of other architectures have no cmocka.
$(BUILD)/helpers/compare_layouts: $(call objects,t/helpers/compare_layouts.c $(filter-out cli/main.c,$(STATIC_SOURCES)))
	@mkdir -p $(@D)
	$(LINK_STATIC)

workloads: $(WORKLOADS)

$(BUILD)/obj/t/workloads/%.o: private LANGUAGE += $(WORKLOAD_FLAGS)

$(BUILD)/workloads/%: $(BUILD)/obj/t/workloads/%.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $< -pthread -o $@

# 32-bit, with no C library, so that no multilib is needed. Such a program defines _start.
CC32 ?= $(CC) -m32
FREESTANDING := -std=gnu11 -I. -ffreestanding -fno-pie -fno-stack-protector \
	-idirafter /usr/include/x86_64-linux-gnu

$(BUILD)/tidy/t/workloads/%32.ok: LANGUAGE = $(FREESTANDING) -m32

$(BUILD)/obj/t/workloads/%32.o: t/workloads/%32.c
	@mkdir -p $(@D)
	$(CC32) $(FREESTANDING) $(WORKLOAD_FLAGS) -Wall -Wextra $(WERROR) $(CFLAGS) -MMD -MP -MF $(@:.o=.deps) -c $< -o $@

$(BUILD)/workloads/%32: $(BUILD)/obj/t/workloads/%32.o
	@mkdir -p $(@D)
	$(CC32) -static -nostdlib $< -o $@

-include $(patsubst %.o,%.deps,$(call objects,$(WORKLOAD_SOURCES) $(wildcard t/helpers/*.c)))
