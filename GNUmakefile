# Everything that is built goes under $(BUILD). See CONTRIBUTING.md for the targets.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
WERROR ?= $(if $(CI),-Werror)

LAYERS := cli viz histtrigger backend-tracefs dcore
STATIC_PACKAGES := ncursesw libtracefs libtraceevent libseccomp libbpf libdw libelf libzstd zlib
PACKAGES = $(STATIC_PACKAGES) libtracecmd

find_files = $(sort $(shell find $(wildcard $1) -name '$2'))
# NAME_absent.c stands in for NAME.c in a static build, which lacks the library that it calls.
STAND_INS := $(call find_files,$(LAYERS),*_absent.c)
SOURCES := $(filter-out $(STAND_INS),$(call find_files,$(LAYERS),*.c))
UNIT_SOURCES := $(call find_files,t/unit,*_test.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(call find_files,t/unit,*.c))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)
LIBRARY := $(BUILD)/libdtracefs.a
UNIT_TESTS := $(UNIT_SOURCES:t/unit/%.c=$(BUILD)/unit/%)

# Expanded on first use, which is after `make packages` has installed them.
PACKAGE_CFLAGS = $(eval PACKAGE_CFLAGS := \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES))))$(PACKAGE_CFLAGS)
# The shared libarchive loads libxml2 and ICU, which would slow the start of every run by half.
ARCHIVE_LIBS ?= -l:libarchive.a -l:libnettle.a -llzma -lbz2
PACKAGE_LIBS = -Wl,--as-needed $(ARCHIVE_LIBS) \
	$(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty -lm -pthread
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. $(PACKAGE_CFLAGS)
COMPILE = $(CC) $(LANGUAGE) -Wall -Wextra $(WERROR) $(CPPFLAGS) $(CFLAGS) $(FOR_SIZE)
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

ifeq ($(LINKING),static)
$(BUILD)/bin/dtracefs: $(BUILD)/static/dtracefs
	install -D $< $@

# For the tests that preload a library.
$(BUILD)/dynamic/dtracefs: $(call objects,$(filter-out $(STAND_INS:_absent.c=.c),$(SOURCES)) $(STAND_INS))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(STATIC_LDFLAGS) $^ $(PACKAGE_LIBS) -o $@

for-guests: $(BUILD)/dynamic/dtracefs
else
$(BUILD)/bin/dtracefs: $(call objects,cli/main.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PACKAGE_LIBS) -o $@
endif

$(BUILD)/unit/%: $(BUILD)/obj/t/unit/%.o $(call objects,$(UNIT_SUPPORT)) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PACKAGE_LIBS) -lcmocka -o $@

unit-tests: $(UNIT_TESTS)

sanitized:
	$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZERS)' all unit-tests

clean:
	rm -rf $(BUILD)

include $(wildcard mk/*.mk)
-include $(patsubst %.o,%.deps,$(call objects,$(SOURCES) $(STAND_INS) $(UNIT_SOURCES) $(UNIT_SUPPORT)))
