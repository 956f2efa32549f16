# Builds every dcore/library/*.d into the program.

# types.d is first, so that the parser knows (pid_t)-1 for a cast in the others.
LIBRARY_FILES := types.d $(filter-out types.d,$(notdir $(sort $(wildcard dcore/library/*.d))))

# The folder is a prerequisite so that removing a file is noticed.
$(BUILD)/obj/dcore/library/library.o: $(addprefix dcore/library/,$(LIBRARY_FILES)) dcore/library
$(BUILD)/obj/dcore/library/library.o $(BUILD)/tidy/dcore/library/library.ok: \
	private LANGUAGE += -DLIBRARY_FILES='"$(shell echo $(LIBRARY_FILES) | tr ' ' ,)"'
