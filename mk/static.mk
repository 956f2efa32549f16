# make static: one file that needs nothing of the machine it runs on, from the ordinary objects.

STATIC := $(BUILD)/static/dtracefs
STATIC_SOURCES := $(filter-out $(STAND_INS:_absent.c=.c),$(SOURCES)) $(STAND_INS) \
	mk/static-stand-ins.c $(EXTRA_SOURCES)
LINK_STATIC = $(CC) $(CFLAGS) $(LDFLAGS) $(STATIC_LDFLAGS) -static -s -Wl,--gc-sections,-T,mk/static.ld $^ \
	$(ARCHIVE_LIBS) \
	$(shell $(PKG_CONFIG) --static --libs $(STATIC_PACKAGES)) -lbz2 -liberty -lm -pthread -o $@

# It must fit a small board, and these folders run before tracing begins.
SET_UP_FOLDERS := cli dcore/analysis dcore/check dcore/syntax histtrigger/lower \
	$(addprefix backend-tracefs/,system tracefs types)
$(foreach folder,$(SET_UP_FOLDERS),$(BUILD)/obj/$(folder)/%.o): FOR_SIZE := $(if $(filter -O2,$(CFLAGS)),-Os)

.PHONY: static

static: $(STATIC)

$(STATIC): $(call objects,$(STATIC_SOURCES))
	@mkdir -p $(@D)
	$(LINK_STATIC)
