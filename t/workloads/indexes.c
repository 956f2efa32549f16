/* Calls and packets whose data lies at addresses that a script has to compute. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/ip.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	PAGE = 4096,
	/* No such descriptor is open, so a write to it only shows its arguments. */
	NO_FILE = 900,
	FIRST_PORT = 7301,
	/* A string that starts in it is too long for a record. */
	PAYLOAD = 8000,
};

static void show(int fd, const void *pointer, long count)
{
	syscall(SYS_write, fd, pointer, count);
}

/* Over loopback, with a time to live of 11, 22 and 33, and 0, 20 and 40 bytes of IP options. */
static void packets(long unused)
{
	char payload[PAYLOAD], options[MAX_IPOPTLEN];

	(void)unused;
	memset(payload, 'x', sizeof(payload));
	memset(options, IPOPT_NOP, sizeof(options));
	for (int i = 0; i < 3; i++) {
		struct sockaddr_in to = { AF_INET, htons(FIRST_PORT + i),
					  .sin_addr = { htonl(INADDR_LOOPBACK) } };
		int fd = MUST(socket(AF_INET, SOCK_DGRAM, 0)), ttl = 11 * (i + 1);

		MUST(bind(fd, (struct sockaddr *)&to, sizeof(to)));
		MUST(setsockopt(fd, IPPROTO_IP, IP_TTL, &ttl, sizeof(ttl)));
		MUST(setsockopt(fd, IPPROTO_IP, IP_OPTIONS, options, 20 * i));
		MUST(sendto(fd, payload, sizeof(payload), 0, (struct sockaddr *)&to, sizeof(to)));
		MUST(recv(fd, payload, sizeof(payload), 0));
		close(fd);
	}
}

/* A page whose byte i is i % 251, between two that are not mapped. A witness needs its last 0. */
static unsigned char *lone_page(void)
{
	unsigned char *pages = mmap(NULL, (size_t)3 * PAGE, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(pages != MAP_FAILED);
	MUST(munmap(pages, PAGE));
	MUST(munmap(pages + (size_t)2 * PAGE, PAGE));
	for (int i = 0; i < PAGE - 1; i++)
		pages[PAGE + i] = i % 251;
	return pages + PAGE;
}

__attribute__((noinline, weak)) long pick(const void *table, long index)
{
	return table ? index : 0;
}

/* The same on each CPU, which has its own descriptor of a file that is named after it. */
static void use_descriptor(int cpu)
{
	char name[] = "file0";
	int fd = 40 + cpu;

	name[4] = (char)('0' + cpu);
	move_to_cpu(cpu);
	MUST(dup2(MUST(open(name, O_CREAT | O_RDONLY, 0600)), fd));
	MUST(lseek(fd, 0, SEEK_SET));
}

static void arrays(long unused)
{
	static const char *const words[] = { "zero", "one", "two" };
	unsigned char *page = lone_page();
	struct rlimit limit;

	(void)unused;
	show(NO_FILE, page, 3);
	show(NO_FILE, page, 60);
	/* Windows that start, and that end, in a page that is not there; and a read of each. */
	show(NO_FILE, page - 19, 40);
	show(NO_FILE, page + PAGE - 16, 14);
	show(NO_FILE, page - 19, 2);
	show(NO_FILE, page + PAGE - 16, 30);
	/* Below the bounds that the script's test suggests. */
	show(NO_FILE, page + 100, -1);

	show(NO_FILE + 1, page, 4000);
	show(NO_FILE + 1, page + 300, -200);
	show(NO_FILE + 1, page, PAGE);
	show(NO_FILE + 2, words, 2);
	show(NO_FILE + 2, words, 1);
	pick(page, 5);
	pick(page, 1000);

	MUST(getrlimit(RLIMIT_NOFILE, &limit));
	limit.rlim_cur = 777;
	MUST(setrlimit(RLIMIT_NOFILE, &limit));
	show(NO_FILE + 3, NULL, RLIMIT_NOFILE);
	use_descriptor(0);
	use_descriptor(1);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = { { "packets", packets }, { "arrays", arrays }, { 0 } };

	return run_mode(modes, argc, argv);
}
