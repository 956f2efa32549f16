/*
 * Makes system calls from known stacks. Each mode is a word:
 *   calls  5 getppid and an open, under qsort under 21 frames; getpgid in a signal handler;
 *          getuid under a frame larger than the default copy
 *   spin   uses 0.5 s or more of CPU time in spin(), then touches 1000 new pages in touch()
 *   jit    getsid from generated code, which /tmp/perf-PID.map names
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Each keeps its own name, and its frame: the sum after a call rules out a tail call. */
#define FRAME __attribute__((noinline, used))

volatile long sum;
long marker = 42;

FRAME int compare(const void *left, const void *right)
{
	for (int i = 0; i < 5; i++)
		sum += getppid();
	sum += open("/no/such/file", O_RDONLY);
	return left < right;
}

FRAME void descend(int depth)
{
	int pair[2] = { 0 };

	if (depth)
		descend(depth - 1);
	else
		qsort(pair, 2, sizeof(*pair), compare);
	sum += pair[0];
}

FRAME void handle(int signal)
{
	sum += getpgid(signal - SIGUSR1);
}

FRAME void large(void)
{
	volatile char room[24 << 10];

	for (size_t i = 0; i < sizeof(room); i += 1024)
		room[i] = 1;
	sum += getuid();
	sum += room[0];
}

/* A stalled guest's clock runs on, so time alone could pass with no work done. */
FRAME void spin(void)
{
	clock_t end = clock() + CLOCKS_PER_SEC / 2;

	for (int round = 0; round < 20 || clock() < end; round++)
		for (int i = 0; i < 2000000; i++)
			sum += i;
}

FRAME void touch(void)
{
	size_t page = getpagesize(), size = 1000 * page;
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < size; i += page)
		memory[i] = 1;
}

FRAME void generate(void)
{
#ifdef __aarch64__
	/* stp fp, lr, [sp, -16]!; mov fp, sp; mov x0, 0; mov x8, 156; svc 0; ldp fp, lr, [sp], 16;
	 * ret */
	static const unsigned code[] = { 0xa9bf7bfd, 0x910003fd, 0xd2800000, 0xd2801388,
					 0xd4000001, 0xa8c17bfd, 0xd65f03c0 };
#elif defined(__arm__)
	/* push {r7, lr}; mov r0, #0; mov r7, #147; svc 0; pop {r7, pc} */
	static const unsigned code[] = { 0xe92d4080, 0xe3a00000, 0xe3a07093, 0xef000000,
					 0xe8bd8080 };
#elif defined(__riscv)
	/* addi sp, sp, -16; sd ra, 8(sp); sd fp, 0(sp); addi fp, sp, 16; li a0, 0; li a7, 156;
	 * ecall; ld fp, 0(sp); addi sp, sp, 16; ret */
	static const unsigned code[] = {
		0xff010113, 0x00113423, 0x00813023, 0x01010413, 0x00000513,
		0x09c00893, 0x00000073, 0x00013403, 0x01010113, 0x00008067
	};
#else
	/* push %rbp; mov %rsp, %rbp; xor %edi, %edi; mov $124, %eax; syscall; pop %rbp; ret */
	static const char code[] = "\x55\x48\x89\xe5\x31\xff\xb8\x7c\0\0\0\x0f\x05\x5d\xc3";
#endif
	void *memory = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	if (!map)
		exit(1);
	fprintf(map, "%lx %zx Generated::method\n", (unsigned long)memory, sizeof(code));
	fclose(map);
	sum += ((long (*)(void))memcpy(memory, code, sizeof(code)))();
	pause();
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "calls")) {
		descend(20);
		sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle }, NULL);
		raise(SIGUSR1);
		large();
	} else if (!strcmp(mode, "spin")) {
		spin();
		touch();
	} else if (!strcmp(mode, "jit")) {
		generate();
	}
	return sum == 1;
}
