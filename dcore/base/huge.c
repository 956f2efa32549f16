#include "dcore/base/huge.h"

#include <stdint.h>
#include <sys/mman.h>

enum {
	HUGE_PAGE = 2 << 20,
	/* The kernel may compact memory to find one, which an ordinary live run must not wait for.
	 */
	LEAST_TOTAL = 32 << 20
};

void *huge_calloc(size_t count, size_t size)
{
	char *memory = xcalloc(count, size);
	size_t total = count * size, skipped = -(uintptr_t)memory % HUGE_PAGE;

	/* It is only advice, which a kernel with no huge pages refuses. */
	if (total >= LEAST_TOTAL)
		madvise(memory + skipped, (total - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
	return memory;
}
