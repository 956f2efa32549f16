# Builds every toolkit/*.d into the program, and makes the tools' pages from it.

TOOL_FILES := $(notdir $(sort $(wildcard toolkit/*.d)))

# The folder is a prerequisite so that removing a file is noticed.
$(BUILD)/obj/cli/tools/toolkit.o: $(addprefix toolkit/,$(TOOL_FILES)) toolkit/.
$(BUILD)/obj/cli/tools/toolkit.o $(BUILD)/tidy/cli/tools/toolkit.ok: \
	private LANGUAGE += -DTOOL_FILES='"$(shell echo $(TOOL_FILES) | tr ' ' ,)"'

.PHONY: tool-pages install-compat

tool-pages: all
	mk/tool-pages $(BUILD)/bin/dtracefs > docs/tools-reference.md

# What /usr/sbin/dtrace is to lead to. /usr/bin/dtrace belongs to SystemTap.
COMPAT_TARGET ?= $(abspath $(BUILD)/bin/dtracefs)

install-compat: all
	@mk/install-compat '$(COMPAT_TARGET)' '$(DESTDIR)/usr/sbin/dtrace'
