/*
 * typed.c - functions whose arguments a compiler may move. Each is named for its value: is7 is 7
 * and minus7 is -7, and in a struct is7, `a` is 7 and `b` is 8. A function gives_7 returns that.
 */
#include <stdbool.h>
#include <stdint.h>

#if __STDC_HOSTED__
#include <unistd.h>
#else
#include "t/workloads/call32.h"
#define getppid() call(CALL_GETPPID, 0, 0, 0)
#endif

#define APART __attribute__((noinline))
#if defined __x86_64__
#define OTHER_ABI __attribute__((ms_abi))
#elif defined __i386__
#define OTHER_ABI __attribute__((regparm(2)))
#else
#define OTHER_ABI
#endif
/* A value that the compiler cannot foresee. */
#define V(number) (zero + (number))

enum state {
	LOST = -1,
	PACKED,
	SHIPPED
};

typedef struct customer {
	char name[12];
	uint16_t port;
	uint8_t address[4];
} customer_t;

union detail {
	uint32_t whole;
	uint8_t bytes[4];
};

struct request {
	int id;
	const char *path;
	enum state state;
	unsigned urgent : 1;
	int change : 5;
	customer_t *customer;
	union detail detail;
	struct {
		int64_t cents;
	};
	struct request *others[2];
};

struct small {
	int32_t a, b;
};

struct two {
	int64_t a, b;
};

struct big {
	int64_t a, b, rest[3];
};

struct mixed {
	double weight;
	int32_t a, b;
};

volatile int zero;
volatile int64_t sink;
void *volatile escape;
int served = 40;
customer_t regular = { "Ada", 443, { 10, 0, 0, 7 } };
struct request *latest;

APART int serve(struct request *request)
{
	sink = (unsigned char)request->path[0];
	served++;
	return request->id;
}

APART void many(char is1, short minus2, int minus3, long is4, bool is1b, int is6, int is7,
		signed char minus8, int is9, int64_t is5000000000, int is11, int is12)
{
	sink = (unsigned char)is1, sink = minus2, sink = minus3, sink = is4, sink = is1b,
	sink = is6, sink = is7;
	sink = (int64_t)minus8, sink = is9, sink = is5000000000, sink = is11, sink = is12;
}

APART void after_floats(double x, int is13, float y, int is14)
{
	sink = x > y, sink = is13, sink = is14;
}

APART void after_long_double(int is1, int is2, int is3, int is4, int is5, int is6, int is15,
			     long double x, int is16)
{
	sink = is1, sink = is2, sink = is3, sink = is4, sink = is5, sink = is6;
	sink = is15, sink = x > 0, sink = is16;
}

APART void by_value(struct two is21, struct small is23, struct big is25, int is27,
		    struct mixed is28, int is30)
{
	sink = is21.a, sink = is21.b, sink = is23.a, sink = is23.b, sink = is25.a, sink = is25.b;
	sink = is27, sink = is28.weight > 0, sink = is28.a, sink = is28.b, sink = is30;
}

/* One register is left, which the struct passes over. */
APART void crowded(int is1, int is2, int is3, int is4, int is5, struct two is31, int is33)
{
	sink = is1, sink = is2, sink = is3, sink = is4, sink = is5;
	sink = is31.a, sink = is31.b, sink = is33;
}

APART struct big gives_41(int is41, int is42)
{
	return (struct big){ is41, is42, { 0 } };
}

APART struct two gives_43(int is43)
{
	return (struct two){ is43, is43 + 1 };
}

APART int64_t gives_6000000000(int is6)
{
	return is6 * INT64_C(1000000000);
}

/* None of these first statements needs any code. */
APART void changes(int is51, int is52, int is53, int is54)
{
	is51++;
	is52 = is53;
	is54 = 5;
	sink = is52, sink = is54, sink = is51;
}

APART void ignores(int is55, int is56)
{
	(void)is55;
	sink = is56;
}

APART void lends(int is57, int is58)
{
	escape = &is57;
	sink = is58;
	escape = 0;
}

APART OTHER_ABI void other_abi(int is61, int is62, int is63, int is64, int is65)
{
	sink = is61, sink = is62, sink = is63, sink = is64, sink = is65;
}

/* It may lose a constant, a parameter that it ignores, a pointer and its result. */
static APART int gives_74(int is71, int is72, const struct small *at75, int is73)
{
	(void)is72;
	sink = is71, sink = at75->a, sink = is73;
	return is73 + 1;
}

static APART void swaps(int is81, int is82)
{
	int first = is81;

	is81 = is82;
	is82 = first;
	sink = is81, sink = is82;
}

static APART int gives_83(int is83, int is84)
{
	sink = is84;
	return is83;
}

static int run(void)
{
	customer_t customer = { "Grace", 8080, { 192, 0, 2, 1 } };
	struct request request = { 7,	      "/teapot",      SHIPPED,	1,    -3,
				   &customer, { 0x01020304 }, { -250 }, { 0 } };
	struct small small = { V(75), V(76) };

	request.others[1] = latest = &request;
	/* A kprobe cannot bring the literal's page in. */
	sink = (unsigned char)request.path[zero];
	sink = serve(&request);
	sink = getppid();
	many(V(1), V(-2), V(-3), V(4), V(1), V(6), V(7), V(-8), V(9), V(5000000000), V(11), V(12));
	after_floats(V(1), V(13), V(2), V(14));
	after_long_double(V(1), V(2), V(3), V(4), V(5), V(6), V(15), V(1), V(16));
	by_value((struct two){ V(21), V(22) }, (struct small){ V(23), V(24) },
		 (struct big){ V(25), V(26), { 0 } }, V(27), (struct mixed){ V(1), V(28), V(29) },
		 V(30));
	crowded(V(1), V(2), V(3), V(4), V(5), (struct two){ V(31), V(32) }, V(33));
	sink = gives_41(V(41), V(42)).a;
	sink = gives_43(V(43)).b;
	sink = gives_6000000000(V(6));
	changes(V(51), V(52), V(53), V(54));
	ignores(V(55), V(56));
	lends(V(57), V(58));
	other_abi(V(61), V(62), V(63), V(64), V(65));
	gives_74(71, V(72), &small, V(73));
	swaps(V(81), V(82));
	sink = gives_83(V(83), V(84));
	latest = 0;
	return 0;
}

#if __STDC_HOSTED__
/* With an argument, it first waits for input. */
int main(int argc, char **argv)
{
	return argc > 1 && read(STDIN_FILENO, argv[1], 1) < 0 ? 1 : run();
}
#else
/* A compiler may call it even where there is no C library. */
void *memset(void *start, int value, __SIZE_TYPE__ size)
{
	for (volatile char *at = start; size--;)
		*at++ = (char)value;
	return start;
}

void _start(void)
{
	call(CALL_EXIT, run(), 0, 0);
}
#endif
