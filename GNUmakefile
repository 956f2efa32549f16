# Everything that is built goes under $(BUILD). See CONTRIBUTING.md for the targets.

BUILD ?= build
CFLAGS ?= -O2 -g
WERROR ?= $(if $(CI),-Werror)

LAYERS := cli viz histtrigger backend-tracefs dcore
PACKAGES := ncursesw libtracefs libtraceevent libtracecmd libseccomp libbpf libdw libelf libzstd zlib

find_files = $(sort $(shell find $(wildcard $1) -name '$2'))
SOURCES := $(call find_files,$(LAYERS),*.c)
UNIT_SOURCES := $(call find_files,t/unit,*_test.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(call find_files,t/unit,*.c))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)
LIBRARY := $(BUILD)/libdtracefs.a
UNIT_TESTS := $(UNIT_SOURCES:t/unit/%.c=$(BUILD)/unit/%)

# Expanded on first use, which is after `make packages` has installed them.
PACKAGE_CFLAGS = $(eval PACKAGE_CFLAGS := \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES))))$(PACKAGE_CFLAGS)
PACKAGE_LIBS = -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES)) -liberty -lZydis -lm -pthread
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. $(PACKAGE_CFLAGS)
COMPILE = $(CC) $(LANGUAGE) -Wall -Wextra $(WERROR) $(CPPFLAGS) $(CFLAGS)
SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: all unit-tests sanitized clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/bin/dtracefs

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -MF $(@:.o=.deps) -c $< -o $@

$(LIBRARY): $(call objects,$(filter-out cli/main.c,$(SOURCES)))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/bin/dtracefs: $(call objects,cli/main.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PACKAGE_LIBS) -o $@

$(BUILD)/unit/%: $(BUILD)/obj/t/unit/%.o $(call objects,$(UNIT_SUPPORT)) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PACKAGE_LIBS) -lcmocka -o $@

unit-tests: $(UNIT_TESTS)

sanitized:
	$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZERS)' all unit-tests

clean:
	rm -rf $(BUILD)

include $(wildcard mk/*.mk)
-include $(patsubst %.o,%.deps,$(call objects,$(SOURCES) $(UNIT_SOURCES) $(UNIT_SUPPORT)))
