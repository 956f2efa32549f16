# The static builds for other architectures, cross-compiled, and their tests.

ARCHITECTURES := arm64 armhf riscv64

TRIPLET_arm64 := aarch64-linux-gnu
TRIPLET_armhf := arm-linux-gnueabihf
TRIPLET_riscv64 := riscv64-linux-gnu

ARM64_KERNELS ?= 6.1
ARM64_LIVE ?= $(wildcard $(foreach topic,syscall fbt pid tail-calls usdt pushdown pushdown-generated emit-sh static, \
	t/l*/t*-$(topic).sh))

# make_for ARCHITECTURE
# The sysroot's C library must come before the compiler's own, which is older.
# This machine's own dtracefs writes the probes' header, and replays what the tests record.
make_for = root=$$(t/guest/userland $1) && $(MAKE) BUILD=$(BUILD)/$1 \
	CC="$(LAUNCHER) $(TRIPLET_$1)-gcc-12 --sysroot=$$root -isystem $$root/usr/include \
		-isystem $$root/usr/include/$(TRIPLET_$1) -B$$root/usr/lib/$(TRIPLET_$1)" \
	CFLAGS='$(CROSS_CFLAGS)' CXX=$(TRIPLET_$1)-g++-12 \
	CC32='$(TRIPLET_armhf)-gcc-12 -marm' NATIVE_DTRACEFS=$(abspath $(BUILD)/bin/dtracefs) \
	PKG_CONFIG="PKG_CONFIG_SYSROOT_DIR=$$root \
		PKG_CONFIG_LIBDIR=$$root/usr/lib/$(TRIPLET_$1)/pkgconfig pkg-config" \
	PACKAGES='$(STATIC_PACKAGES)' LINKING=static
CROSS_CFLAGS ?= -O2

.PHONY: $(ARCHITECTURES:%=static-%) $(ARCHITECTURES:%=packages-%) test-arm64

$(ARCHITECTURES:%=packages-%): packages-%:
	@$(if $(filter no,$(SETUP)),,mk/install-packages mk/packages-$*.txt)

$(ARCHITECTURES:%=static-%): static-%: packages-%
	@+$(call make_for,$*) static

test-arm64: all packages-arm64
	@+$(call make_for,arm64) test-live KERNELS='$(ARM64_KERNELS:%=%-arm64)' LIVE='$(BARE) $(ARM64_LIVE)'
