/*
 * Calls functions whose arguments, results and counts the pid provider's tests know.
 * With the word "wait", first starts a thread and waits for the file "go".
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Weak, so that the compiler assumes nothing about it and every call is real. */
#define PROBED __attribute__((noinline, weak))

struct item {
	int id;
	const char *name;
	struct item *next;
};

volatile long sum;

/* One way out each: by a tail call if x is 1, through a register if 2, else by returning 7. */
long leave(long x);
/* Its first instruction runs x times. */
void count_down(long x);
#ifdef __aarch64__
__asm__(".text\n"
	".globl leave\n"
	".type leave, @function\n"
	"leave:\n"
	"	cmp w0, 1\n"
	"	b.eq twice\n"
	"	adr x16, 1f\n"
	"	adr x17, twice\n"
	"	cmp w0, 2\n"
	"	csel x16, x17, x16, eq\n"
	"	br x16\n"
	"1:	mov x0, 7\n"
	"	ret\n"
	".size leave, . - leave\n"
	".type locked, @function\n"
	"locked:\n"
	"	ldxr w1, [x0]\n"
	"	ret\n"
	".size locked, . - locked\n"
	".globl count_down\n"
	".type count_down, @function\n"
	"count_down:\n"
	"	subs x0, x0, 1\n"
	"	b.ne count_down\n"
	"	ret\n"
	".size count_down, . - count_down\n");
#elif defined(__arm__)
__asm__(".text\n"
	".globl leave\n"
	".type leave, %function\n"
	"leave:\n"
	"	cmp r0, #1\n"
	"	beq twice\n"
	"	ldr r2, 2f\n"
	"	cmp r0, #2\n"
	"	addeq r2, r2, pc\n"
	"	movne r2, pc\n"
	"3:	bx r2\n"
	"	mov r0, #7\n"
	"	bx lr\n"
	"2:	.word twice - 3b\n"
	".size leave, . - leave\n"
	".type locked, %function\n"
	"locked:\n"
	"	ldrex r1, [r0]\n"
	"	bx lr\n"
	".size locked, . - locked\n"
	".globl count_down\n"
	".type count_down, %function\n"
	"count_down:\n"
	"	subs r0, r0, #1\n"
	"	bne count_down\n"
	"	bx lr\n"
	".size count_down, . - count_down\n");
#elif defined(__riscv)
__asm__(".text\n"
	".globl leave\n"
	".type leave, @function\n"
	"leave:\n"
	"	addi a2, a0, -1\n"
	"	bnez a2, 2f\n"
	"	j twice\n"
	"2:	lla t1, twice\n"
	"	addi a2, a0, -2\n"
	"	beqz a2, 3f\n"
	"	lla t1, 1f\n"
	"3:	jr t1\n"
	"1:	li a0, 7\n"
	"	ret\n"
	".size leave, . - leave\n"
	".type locked, @function\n"
	"locked:\n"
	"	lr.w a1, (a0)\n"
	"	ret\n"
	".size locked, . - locked\n"
	".globl count_down\n"
	".type count_down, @function\n"
	"count_down:\n"
	"	addi a0, a0, -1\n"
	"	bnez a0, count_down\n"
	"	ret\n"
	".size count_down, . - count_down\n");
#else
__asm__(".text\n"
	".globl leave\n"
	".type leave, @function\n"
	"leave:\n"
	"	cmp $1, %edi\n"
	"	je twice\n"
	"	lea 1f(%rip), %rax\n"
	"	lea twice(%rip), %rdx\n"
	"	cmp $2, %edi\n"
	"	cmove %rdx, %rax\n"
	"	jmp *%rax\n"
	"1:	mov $7, %eax\n"
	"	ret\n"
	".size leave, . - leave\n"
	".type locked, @function\n"
	"locked:\n"
	"	lock incl (%rdi)\n"
	"	ret\n"
	".size locked, . - locked\n"
	".globl count_down\n"
	".type count_down, @function\n"
	"count_down:\n"
	"	dec %rdi\n"
	"	jne count_down\n"
	"	ret\n"
	".size count_down, . - count_down\n");
#endif

PROBED long twice(long x)
{
	return 2 * x;
}

/* As gcc names a copy from which it has taken arguments. */
PROBED long copied(long x) __asm__("copied.isra.0");
PROBED long copied(long x)
{
	return x;
}

PROBED long eight(long a, long b, long c, long d, long e, long f, long g, long h)
{
	return a + b + c + d + e + f + g + h;
}

PROBED long recurse(long depth)
{
	if (depth)
		sum += recurse(depth - 1);
	return depth;
}

PROBED void take_item(const struct item *item)
{
	sum += item != NULL;
}

PROBED void take_text(const char *text)
{
	sum += text != NULL;
}

PROBED void take_list(char *const *texts)
{
	sum += texts != NULL;
}

PROBED void take_zeros(const struct item *item)
{
	sum += item != NULL;
}

PROBED long fill(char *buffer, long number)
{
	buffer[0] = 'f';
	buffer[1] = '0' + number;
	buffer[2] = '\0';
	return 10 * number;
}

__attribute__((constructor)) PROBED void early(void)
{
	sum++;
}

PROBED void tick(void)
{
	sum++;
}

static void wait_for_go(void)
{
	while (access("go", F_OK) < 0)
		usleep(20000);
}

static void *tick_100_times(void *waits)
{
	if (waits)
		wait_for_go();
	for (int i = 0; i < 100; i++)
		tick();
	return NULL;
}

static void pass_texts(void)
{
	size_t page = getpagesize();
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	static char long_text[5000];

	mprotect(pages + page, page, PROT_NONE);
	take_text(pages);
	take_text(memcpy(pages + page - 5, "edge", 5));
	take_text(memset(long_text, 'x', sizeof(long_text) - 1));
	take_text(pages + page);
	/* It is short enough for a uprobe to fetch, and too long for the rest of its buffer. */
	take_list(&(char *){ long_text + sizeof(long_text) - 4090 });
}

/* Zeros that can be read, then three that cannot: unmapped, partly so, and past a file's end. */
static void pass_zeros(void)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *empty = mmap(NULL, page, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);

	pages = mremap(pages, page, 3 * page, MREMAP_MAYMOVE);
	take_zeros((void *)(pages + 2 * page));
	munmap(pages + 2 * page, page);
	take_zeros((void *)(pages + 2 * page - sizeof(struct item)));
	take_text(pages + 2 * page - 1);
	take_zeros((void *)(pages + 2 * page));
	take_zeros((void *)(pages + 2 * page - sizeof(long)));
	take_zeros((void *)empty);
	take_text(pages + 2 * page);
}

int main(int argc, char **argv)
{
	struct item second = { 2, "second", NULL }, first = { 1, "first", &second };
	const char *volatile measured = "measure me";
	void *(*volatile set_bytes)(void *, int, size_t) = memset;
	char buffers[2][8] = { "", "" };
	pthread_t old, new;

	pthread_create(&old, NULL, tick_100_times, argc > 1 ? argv : NULL);
	pthread_join(old, NULL);
	pthread_create(&new, NULL, tick_100_times, NULL);
	pthread_join(new, NULL);
	if (!fork())
		_exit(tick_100_times(NULL) != NULL);
	wait(NULL);

	sum += eight(1, 2, 3, 4, 5, 6, 7, -8);
	for (int x = 1; x <= 3; x++)
		sum += leave(x);
	recurse(200);
	count_down(5);
	count_down(3);
	take_item(&first);
	pass_texts();
	pass_zeros();
	for (int i = 1; i <= 2; i++)
		sum += fill(buffers[i - 1], i);
	sum += strlen(measured);
	set_bytes(buffers, 77, 3);
	return 0;
}
