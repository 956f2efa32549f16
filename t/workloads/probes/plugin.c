/* A library with SystemTap's own probes, whose arguments take each form that gcc gives them. */
#include <sys/sdt.h>

struct pair {
	long first;
	short second;
};

static volatile struct pair global = { -5, -6 };
static volatile int table[] = { 10, 11, 12 };
static struct pair *volatile pointer = (struct pair *)&global;
static struct pair *volatile nowhere = (struct pair *)0x10000;
static char two[] = "two"; /* in a page that the loader touches */
static const char *volatile names[] = { "zero", "one", two };

void plugin(int index)
{
	volatile unsigned char local = 200;
	struct pair *pair = pointer, *unmapped = nowhere;

	__asm__ volatile("" : : "r"(&global), "r"(&local) : "memory");
	DTRACE_PROBE6(plugin, forms, index, -7, ((struct pair *)&global)->first,
		      ((struct pair *)&global)->second, pair->second, *(unsigned char *)&local);
	DTRACE_PROBE2(plugin, indexed, index, ((int *)table)[index]);
	DTRACE_PROBE1(plugin, named, ((const char **)names)[index]);
	DTRACE_PROBE(plugin, start);
	DTRACE_PROBE1(plugin, unmapped, unmapped->second);
#ifdef __x86_64__
	/* Forms that a compiler gives only when it is short of registers, or has other hints. */
	/* clang-format off */
	__asm__ volatile(STAP_PROBE_ASM(plugin, rare, -1@%%ah 1@%%ah 8f@%%xmm0 -16@(%%rsp)) : : "a"(0x12fe34));
	/* clang-format on */
#else
	/* clang-format off */
	__asm__ volatile(STAP_PROBE_ASM(plugin, rare, -1@%0 1@%0 8f@d0 -16@%0) : : "r"(0x12feL));
	/* clang-format on */
#endif
}
