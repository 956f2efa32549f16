# make lint, and make format. clang-tidy runs again only on what has been rebuilt.

C_FILES := $(call find_files,$(LAYERS) t,*.[ch]) mk/static-stand-ins.c
SHELL_FILES = $(shell grep -rlIE '^\#!.*\b(ba)?sh$$' $(wildcard .ci examples mk t)) \
	mk/install/completion.bash

.PHONY: lint lint-format lint-layers lint-tidy lint-shell format

lint: lint-format lint-layers lint-shell lint-tidy

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-layers:
	@mk/check-layers mk/layers.txt $(call find_files,$(LAYERS),*.[ch])

lint-shell:
	@shellcheck --external-sources $(SHELL_FILES)

lint-tidy: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

$(BUILD)/tidy/%.ok: %.c $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LANGUAGE) > $@ 2>&1 || { cat $@; false; }

format:
	@clang-format -i $(C_FILES)
