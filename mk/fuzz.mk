# make fuzz: a short run of the compiler under libFuzzer, from a fixed seed. It needs clang.
# For a longer one: make fuzz FUZZ_RUNS=5000000 FUZZ_SEED=0

FUZZ_RUNS ?= 8000
FUZZ_SEED ?= 1
FUZZ_BUILD := $(BUILD)/fuzz
# The dictionary has the words that tracing comparisons would find, at a fraction of the cost.
FUZZ_CFLAGS := $(SANITIZERS) -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp

.PHONY: fuzz

fuzz: $(FUZZ_BUILD)/tokens.dict
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ_BUILD)/compile_fuzz
	@rm -rf $(FUZZ_BUILD)/corpus && mkdir $(FUZZ_BUILD)/corpus
	$(FUZZ_BUILD)/compile_fuzz -seed=$(FUZZ_SEED) -runs=$(FUZZ_RUNS) -max_len=2048 -timeout=30 \
		-verbosity=0 -print_final_stats=1 -dict=$< -artifact_prefix=$(FUZZ_BUILD)/ \
		$(FUZZ_BUILD)/corpus t/fuzz/seeds > $(FUZZ_BUILD)/log 2>&1 \
		|| { cat $(FUZZ_BUILD)/log; false; }
	@grep '^stat::' $(FUZZ_BUILD)/log

$(FUZZ_BUILD)/tokens.dict: dcore/syntax/tokens.def dcore/check/functions.c dcore/ir/facts.def
	@mkdir -p $(@D)
	@sed -n 's/^[^"]*[A-Z](\([A-Z_]*, \)\?\("[^"]*"\).*/\2/p' $^ > $@

$(BUILD)/compile_fuzz: $(call objects,t/fuzz/compile_fuzz.c $(filter dcore/%,$(SOURCES)))
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ -lm -o $@

-include $(BUILD)/obj/t/fuzz/compile_fuzz.deps
