# Builds the D files of dcore/library/ into the program.

# types.d is first, so that the parser knows (pid_t)-1 for a cast in the others.
LIBRARY_FILES := types.d $(filter-out types.d,$(notdir $(sort $(wildcard dcore/library/*.d))))
PROCESSOR_FILES := $(notdir $(sort $(wildcard dcore/library/processor/*.d)))

# The folder is a prerequisite so that removing a file is noticed.
$(BUILD)/obj/dcore/library/library.o: $(addprefix dcore/library/,$(LIBRARY_FILES)) dcore/library \
	$(addprefix dcore/library/processor/,$(PROCESSOR_FILES))
$(BUILD)/obj/dcore/library/library.o $(BUILD)/tidy/dcore/library/library.ok: \
	private LANGUAGE += -DLIBRARY_FILES='"$(shell echo $(LIBRARY_FILES) | tr ' ' ,)"' \
		-DPROCESSOR_FILES='"$(shell echo $(PROCESSOR_FILES) | tr ' ' ,)"'
