# The static builds for other architectures, cross-compiled, and their tests.

ARCHITECTURES := arm64 armhf riscv64

TRIPLET_arm64 := aarch64-linux-gnu
TRIPLET_armhf := arm-linux-gnueabihf
TRIPLET_riscv64 := riscv64-linux-gnu

FLAGS_armhf := -D_TIME_BITS=64 -D_FILE_OFFSET_BITS=64
# Debian 12's ld crashes on the libraries of Debian 13, which also lack a file.
LDFLAGS_riscv64 := -B/usr/lib/llvm-19/bin -fuse-ld=lld
EXTRA_SOURCES_riscv64 := mk/elfutils-search.c
# The kernel cannot probe Thumb code, and C has no unwind tables on these two unless it is asked.
WORKLOAD_FLAGS_armhf := -marm -funwind-tables
WORKLOAD_FLAGS_riscv64 := -fasynchronous-unwind-tables
# With no C library, nothing defines the routines that the tables name.
ARM_CC32 := $(TRIPLET_armhf)-gcc-12 -marm -funwind-tables \
	-Wl,--defsym=__aeabi_unwind_cpp_pr0=0,--defsym=__aeabi_unwind_cpp_pr1=0

topics = $(wildcard $(foreach topic,$1,t/l*/t*-$(topic).sh t/bare/t*-$(topic).sh))

KERNELS_arm64 ?= 6.1
KERNELS_armhf ?= 6.1
KERNELS_riscv64 ?= newest
SHORT_armhf ?= $(call topics,ordinary word-size 32-bit-programs small-board)

# make_for ARCHITECTURE
# The sysroot's C library must come before the compiler's own, which is older.
# This machine's own dtracefs writes the probes' header, and replays what the tests record.
make_for = root=$$(t/guest/userland $1) && $(MAKE) BUILD=$(BUILD)/$1 \
	CC="$(LAUNCHER) $(TRIPLET_$1)-gcc-12 $(FLAGS_$1) --sysroot=$$root -isystem $$root/usr/include \
		-isystem $$root/usr/include/$(TRIPLET_$1) -B$$root/usr/lib/$(TRIPLET_$1)" \
	CFLAGS='$(CROSS_CFLAGS)' CXX=$(TRIPLET_$1)-g++-12 WORKLOAD_FLAGS='$(WORKLOAD_FLAGS_$1)' \
	CC32='$(ARM_CC32)' NATIVE_DTRACEFS=$(abspath $(BUILD)/bin/dtracefs) \
	PKG_CONFIG="PKG_CONFIG_SYSROOT_DIR=$$root \
		PKG_CONFIG_LIBDIR=$$root/usr/lib/$(TRIPLET_$1)/pkgconfig pkg-config" \
	PACKAGES='$(STATIC_PACKAGES)' LINKING=static \
	STATIC_LDFLAGS='$(LDFLAGS_$1)' EXTRA_SOURCES=$(EXTRA_SOURCES_$1)
CROSS_CFLAGS ?= -O2

.PHONY: $(foreach goal,packages static for-guests test,$(ARCHITECTURES:%=$(goal)-%))

$(ARCHITECTURES:%=packages-%): packages-%:
	@$(if $(filter no,$(SETUP)),,mk/install-packages mk/packages-$*.txt)

$(ARCHITECTURES:%=static-%): static-%: packages-%
	@+$(call make_for,$*) static

$(ARCHITECTURES:%=for-guests-%): for-guests-%: $(BUILD)/bin/dtracefs packages-%
	@+$(call make_for,$*) for-guests

$(ARCHITECTURES:%=test-%): test-%: for-guests-%
	@+$(call make_for,$*) test-live KERNELS='$(KERNELS_$*:%=%-$*)' LIVE='$(LIVE) $(BARE)'
