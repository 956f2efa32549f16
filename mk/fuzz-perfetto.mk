# The part of make fuzz that covers the reader of Perfetto's traces. It has a corpus of its own, of
# small and mostly uncompressed traces, so that changes reach every field.

PERFETTO_FUZZ_RUNS ?= 10000
PERFETTO_CORPUS = $(FUZZ_BUILD)/perfetto

.PHONY: fuzz-perfetto

fuzz: fuzz-perfetto

fuzz-perfetto: fuzz-recording
	@rm -rf $(PERFETTO_CORPUS) && mkdir $(PERFETTO_CORPUS)
	@t/helpers/write_perfetto $(PERFETTO_CORPUS)
	$(FUZZ_BUILD)/recording_fuzz -seed=$(FUZZ_SEED) -runs=$(PERFETTO_FUZZ_RUNS) -timeout=30 \
		-verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/ \
		$(PERFETTO_CORPUS) > $(FUZZ_BUILD)/perfetto.log 2>&1 \
		|| { cat $(FUZZ_BUILD)/perfetto.log; false; }
	@grep '^stat::' $(FUZZ_BUILD)/perfetto.log
