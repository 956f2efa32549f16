// Fires the probes of shop.d, and throws an exception through frames that have return probes.
// With a path, loads that library first and calls its plugin().
#include <cstdio>
#include <dlfcn.h>

#include "shop.h"

namespace store
{
struct Till {
	__attribute__((noinline)) int ring(int id);
};

int Till::ring(int id)
{
	if (id == 2)
		throw id;
	if (SHOP_ORDER_PLACED_ENABLED())
		SHOP_ORDER_PLACED(id, "tea");
	return 10 * id;
}
} // namespace store

int main(int argc, char **argv)
{
	store::Till till;
	int total = 0;

	if (void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : nullptr)
		reinterpret_cast<void (*)(int)>(dlsym(library, "plugin"))(2);
	SHOP_OPEN();
	for (volatile int id = 1; id <= 3; id = id + 1) {
		try {
			total += till.ring(id);
		} catch (int) {
			total++;
		}
	}
	SHOP_WIDE(static_cast<signed char>(-1), static_cast<short>(-2), 4000000000U, -4L, nullptr,
		  6, 7, 8, 9, total);
	std::fprintf(stderr, "enabled %ld, total %d\n", SHOP_ORDER_PLACED_ENABLED(), total);
}
