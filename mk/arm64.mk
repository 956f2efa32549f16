# The static build for arm64, cross-compiled, and its tests. Both are outside CI.

ARM64_BUILD := $(BUILD)/arm64
ARM64_KERNELS ?= 6.1
ARM64_LIVE ?= $(wildcard $(foreach topic,syscall fbt pid tail-calls usdt pushdown pushdown-generated emit-sh static, \
	t/l*/t*-$(topic).sh))
ARM64_CC ?= aarch64-linux-gnu-gcc-12

# The sysroot's C library must come before the compiler's own, which is older.
# This machine's own dtracefs writes the probes' header, and replays what the tests record.
make_for_arm64 = root=$$(t/guest/arm64-root) && $(MAKE) BUILD=$(ARM64_BUILD) \
	CC="$(ARM64_CC) --sysroot=$$root -isystem $$root/usr/include \
		-isystem $$root/usr/include/aarch64-linux-gnu -B$$root/usr/lib/aarch64-linux-gnu" \
	CFLAGS=-O2 CXX=aarch64-linux-gnu-g++-12 \
	CC32='arm-linux-gnueabihf-gcc-12 -marm' NATIVE_DTRACEFS=$(abspath $(BUILD)/bin/dtracefs) \
	PKG_CONFIG="PKG_CONFIG_SYSROOT_DIR=$$root \
		PKG_CONFIG_LIBDIR=$$root/usr/lib/aarch64-linux-gnu/pkgconfig pkg-config" \
	PACKAGES='$(STATIC_PACKAGES)' LINKING=static

.PHONY: static-arm64 test-arm64 packages-arm64

packages-arm64:
	@$(if $(filter no,$(SETUP)),,mk/install-packages mk/packages-arm64.txt)

static-arm64: packages-arm64
	@+$(make_for_arm64) static

test-arm64: all packages-arm64
	@+$(make_for_arm64) test-live KERNELS='$(ARM64_KERNELS:%=%-arm64)' LIVE='$(BARE) $(ARM64_LIVE)'
