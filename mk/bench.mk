# make bench: us and the peers, side by side. docs/performance.md has the results and the method.

.PHONY: bench bench-replay bench-text

# One after the other, even under -j, since each needs the machine to itself.
bench:
	@$(MAKE) -s bench-replay
	@$(MAKE) -s bench-text
	@$(MAKE) -s bench-live

# A page has 50 events.
SHAPE_base := -p 25000
SHAPE_long := -p 250000
SHAPE_threads-1000 := -p 25000 -t 1000
SHAPE_threads-10000 := -p 25000 -t 10000
SHAPE_cpus-8 := -p 6400 -C 8 -t 8
SHAPE_cpus-64 := -p 800 -C 64 -t 64
SHAPES := base long threads-1000 threads-10000 cpus-8 cpus-64
GENERATED_INPUTS := $(SHAPES:%=$(BUILD)/bench/%.dat)

RECORDINGS := $(BUILD)/bench/in-turns $(BUILD)/bench/interleaved

bench-replay: all $(BUILD)/bench/tracecmd_loop $(RECORDINGS:%=%/plain.dat) $(GENERATED_INPUTS)
	@BUILD='$(BUILD)' t/bench/replay

bench-text: all
	@BUILD='$(BUILD)' t/bench/text

$(BUILD)/bench/tracecmd_loop: $(call objects,t/bench/tracecmd_loop.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $< $(PACKAGE_LIBS) -o $@

# The inputs take 3.5 GB, and are kept until they are deleted.
$(BUILD)/bench/interleaved/zstd.dat: GUEST_FLAGS := -p
$(RECORDINGS:%=%/zstd.dat):
	echo t/bench/record-syscalls | t/guest/run $(GUEST_FLAGS) -k 6.12 -t 1200 -o $(@D)

$(BUILD)/bench/%/plain.dat: $(BUILD)/bench/%/zstd.dat
	t/guest/run -k 6.12 -o $(@D) < t/bench/unpack-recording

$(GENERATED_INPUTS): $(BUILD)/bench/%.dat: | $(BUILD)/helpers/write_dat
	@mkdir -p $(@D)
	$(BUILD)/helpers/write_dat $(SHAPE_$*) > $@
