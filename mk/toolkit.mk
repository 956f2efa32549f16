# Builds every toolkit/*.d into the program, and makes the tools' pages from it.

TOOL_FILES := $(notdir $(sort $(wildcard toolkit/*.d)))

# The folder is a prerequisite so that removing a file is noticed.
$(BUILD)/obj/cli/tools/toolkit.o: $(addprefix toolkit/,$(TOOL_FILES)) toolkit/.
$(BUILD)/obj/cli/tools/toolkit.o $(BUILD)/tidy/cli/tools/toolkit.ok: \
	private LANGUAGE += -DTOOL_FILES='"$(shell echo $(TOOL_FILES) | tr ' ' ,)"'

.PHONY: tool-pages tool-man-pages tool-examples score-toolkit

tool-pages: all
	mk/tool-pages $(BUILD)/bin/dtracefs > docs/tools-reference.md

tool-man-pages: all
	@mk/tool-man-pages $(BUILD)/bin/dtracefs $(BUILD)/man

# Runs every tool, or those of TOOLS, in one guest.
tool-examples: all workloads
	echo "BUILD='$(abspath $(BUILD))' t/bench/tool-examples $(TOOLS)" | \
		t/guest/run -k 6.12 -t 1200 -o toolkit/examples
	@$(MAKE) -s tool-pages

# make score-toolkit CHECKOUT=PATH: how many of the DTraceToolkit's scripts work as they are.
SCORE_KERNEL ?= 6.12
SCORE := $(abspath $(BUILD))/score-$(SCORE_KERNEL)

score-toolkit: all workloads
	@test -e '$(CHECKOUT)/dtruss' || { echo 'CHECKOUT must be a clone of opendtrace/toolkit' >&2; exit 1; }
	@rm -rf $(SCORE)
	@$(MAKE) -s install-compat DESTDIR=$(SCORE)/root > /dev/null
	@echo "BUILD='$(abspath $(BUILD))' t/compat/run-scripts '$(abspath $(CHECKOUT))' $(SCORE)/root" | \
		t/guest/run -k $(SCORE_KERNEL) -t 1200 -o $(SCORE)/output
	@t/compat/score $(SCORE)/output
