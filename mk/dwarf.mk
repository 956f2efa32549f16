# Workloads with DWARF. First one program from each compiler: typed/LANGUAGE-COMPILER-LEVEL.

TYPED_COMPILERS := gcc $(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),clang)
TYPED := $(foreach language,c c32 cc,$(foreach compiler,$(TYPED_COMPILERS),$(foreach level,O0 O2,\
	$(BUILD)/workloads/typed/$(language)-$(compiler)-$(level))))
TYPED_FLAGS = -g -$(lastword $(subst -, ,$*)) $(WORKLOAD_FLAGS) -Wall $(WERROR) -Wl,--build-id
# by_compiler GCC CLANG
by_compiler = $(if $(filter gcc-%,$*),$1,$2)

workloads: $(TYPED)

$(BUILD)/workloads/typed/c-%: t/workloads/probes/typed.c
	@mkdir -p $(@D)
	$(call by_compiler,$(CC),clang) $(TYPED_FLAGS) $< -o $@

$(BUILD)/workloads/typed/c32-%: t/workloads/probes/typed.c
	@mkdir -p $(@D)
	$(call by_compiler,$(CC32),clang -m32) $(FREESTANDING) $(TYPED_FLAGS) -static -nostdlib $< -o $@

$(BUILD)/workloads/typed/cc-%: t/workloads/probes/typed.cc
	@mkdir -p $(@D)
	$(call by_compiler,$(CXX),clang++) -std=c++17 -fno-exceptions $(TYPED_FLAGS) $< -o $@

# To be stripped, and named again by addr2line.
FRAMES := $(BUILD)/workloads/frames
FRAMES_FLAGS = -g -O0 $(WORKLOAD_FLAGS) -Wall -Wextra $(WERROR)

workloads: $(FRAMES)/pie $(FRAMES)/fixed

$(FRAMES)/libframes.so: t/workloads/probes/frames.c
	@mkdir -p $(@D)
	$(CC) $(FRAMES_FLAGS) -DLIBRARY -shared -fPIC -Wl,-Ttext-segment=0x30000 $< -o $@

$(FRAMES)/pie $(FRAMES)/fixed: t/workloads/probes/frames.c $(FRAMES)/libframes.so
	$(CC) $(FRAMES_FLAGS) $(if $(filter pie,$(@F)),-fPIE -pie,-no-pie) $< -L$(@D) -lframes -o $@
