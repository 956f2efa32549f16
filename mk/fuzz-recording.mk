# The part of make fuzz that covers the readers of captures, and what unpacks them.

RECORDING_FUZZ_RUNS ?= 3000
RECORDING_CORPUS = $(FUZZ_BUILD)/recordings

.PHONY: fuzz-recording

fuzz: fuzz-recording

fuzz-recording: $(BUILD)/helpers/write_dat
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(SANITIZERS) -fsanitize=fuzzer-no-link' \
		$(FUZZ_BUILD)/recording_fuzz
	@rm -rf $(RECORDING_CORPUS) && mkdir $(RECORDING_CORPUS)
	@cp --backup=numbered t/fuzz/recording-seed.txt examples/sample.dat t/recordings/*/*.dat $(RECORDING_CORPUS)
	@cp t/captures/*.txt t/captures/*.html t/fuzz/captures/* $(RECORDING_CORPUS)
	@cd t/captures && for packer in gzip 'xz -0' zstd bzip2 'zip -qX' 'iconv -t UTF-16' 'tar -c hwlat.txt'; do \
		$$packer < switches.txt > "$(abspath $(RECORDING_CORPUS))/$${packer%% *}" || exit; done
	@python3 -c 'import sys, zlib; sys.stdout.buffer.write(b"TRACE:\n" + zlib.compress(sys.stdin.buffer.read()))' \
		< t/captures/switches.txt > $(RECORDING_CORPUS)/atrace
	@for flags in -i '-b -w4 -znone' -zzlib; do \
		$< -p1 $$flags > "$(RECORDING_CORPUS)/built$$flags" || exit; done
	$(FUZZ_BUILD)/recording_fuzz -seed=$(FUZZ_SEED) -runs=$(RECORDING_FUZZ_RUNS) -timeout=30 \
		-verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/ \
		$(RECORDING_CORPUS) > $(FUZZ_BUILD)/recording.log 2>&1 \
		|| { cat $(FUZZ_BUILD)/recording.log; false; }
	@grep '^stat::' $(FUZZ_BUILD)/recording.log

RECORDING_FUZZ_SOURCES := t/fuzz/recording_fuzz.c t/unit/recording_dump.c \
	backend-tracefs/events/event_format.c backend-tracefs/stream/ring_page.c \
	$(filter backend-tracefs/offline/% dcore/base/%,$(SOURCES))

$(BUILD)/recording_fuzz: $(call objects,$(RECORDING_FUZZ_SOURCES))
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(PACKAGE_LIBS) -o $@

-include $(BUILD)/obj/t/fuzz/recording_fuzz.deps
