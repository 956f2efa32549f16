/* A library with SystemTap's own probes, whose arguments take each form that gcc gives them. */
#include <sys/sdt.h>

struct pair {
	long first;
	short second;
};

static volatile struct pair global = { -5, -6 };
static volatile int table[] = { 10, 11, 12 };
static struct pair *volatile pointer = (struct pair *)&global;

void plugin(int index)
{
	volatile unsigned char local = 200;
	struct pair *pair = pointer;

	__asm__ volatile("" : : "r"(&global), "r"(&local) : "memory");
	DTRACE_PROBE6(plugin, forms, index, -7, ((struct pair *)&global)->first,
		      ((struct pair *)&global)->second, pair->second, *(unsigned char *)&local);
	DTRACE_PROBE2(plugin, indexed, index, ((int *)table)[index]);
}
