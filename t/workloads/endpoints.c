/*
 * endpoints.c - sockets at each stage of their lives. For each stage it prints the addresses that
 * the kernel gives, and calls fsync() on the descriptor.
 */
#include <arpa/inet.h>
#include <netdb.h>
#include <unistd.h>

#include "t/workloads/workload.h"

static void print_end(int fd, int (*get)(int, struct sockaddr *, socklen_t *))
{
	struct sockaddr_storage end = { 0 };
	socklen_t size = sizeof(end);
	char host[NI_MAXHOST], port[NI_MAXSERV];

	if (get(fd, (struct sockaddr *)&end, &size) < 0 || end.ss_family == AF_UNIX ||
	    getnameinfo((struct sockaddr *)&end, size, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV) ||
	    !strcmp(port, "0"))
		printf(" <none> 0");
	else
		printf(" %s %s", host, port);
}

static int own_name(int fd, struct sockaddr *name, socklen_t *size)
{
	return getsockname(fd, name, size);
}

static int peer_name(int fd, struct sockaddr *name, socklen_t *size)
{
	return getpeername(fd, name, size);
}

static int show(int fd)
{
	printf("%d", fd);
	print_end(fd, own_name);
	print_end(fd, peer_name);
	printf("\n");
	fsync(fd);
	return fd;
}

static void bind_to(int fd, const char *host)
{
	struct addrinfo *found;

	REQUIRE(!getaddrinfo(host, "0", &(struct addrinfo){ .ai_flags = AI_NUMERICHOST }, &found));
	MUST(bind(fd, found->ai_addr, found->ai_addrlen));
	freeaddrinfo(found);
}

static void connect_to(int fd, int peer)
{
	struct sockaddr_storage name;
	socklen_t size = sizeof(name);

	MUST(getsockname(peer, (struct sockaddr *)&name, &size));
	MUST(connect(fd, (struct sockaddr *)&name, size));
}

static void lives(long version)
{
	int family = version == 6 ? AF_INET6 : AF_INET;
	const char *host = version == 6 ? "::1" : "127.0.0.2";
	int listener = show(MUST(socket(family, SOCK_STREAM, 0)));
	int client = MUST(socket(family, SOCK_STREAM, 0));
	int receiver = MUST(socket(family, SOCK_DGRAM, 0));
	int sender = MUST(socket(family, SOCK_DGRAM, 0));

	bind_to(listener, host);
	MUST(listen(show(listener), 1));
	connect_to(client, show(listener));
	show(client);

	int server = show(MUST(accept(listener, NULL, NULL)));

	MUST(dup2(server, client));
	show(client);
	bind_to(receiver, host);
	connect_to(sender, show(receiver));
	MUST(connect(show(sender), &(struct sockaddr){ .sa_family = AF_UNSPEC },
		     sizeof(struct sockaddr)));
	show(sender);
	MUST(close(server));
	show(server);
	show(MUST(socket(AF_UNIX, SOCK_STREAM, 0)));
	show(STDOUT_FILENO);
}

/* It makes them, says so on standard error, and waits for a line. The last is only bound. */
static void waits(long version)
{
	const char *host = version == 6 ? "::1" : "127.0.0.3";
	int family = version == 6 ? AF_INET6 : AF_INET;
	int listener = MUST(socket(family, SOCK_STREAM, 0));
	int client = MUST(socket(family, SOCK_STREAM, 0));
	int datagrams = MUST(socket(family, SOCK_DGRAM, 0));
	int local = MUST(socket(AF_UNIX, SOCK_DGRAM, 0));
	int unlisted = MUST(socket(family, SOCK_STREAM, 0));

	bind_to(listener, host);
	MUST(listen(listener, 1));
	connect_to(client, listener);
	bind_to(datagrams, host);
	bind_to(unlisted, host);
	fprintf(stderr, "made\n");
	getchar();
	show(listener);
	show(client);
	show(datagrams);
	show(local);
	fsync(unlisted);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = { { "lives", lives }, { "waits", waits }, { 0 } };

	return run_mode(modes, argc, argv);
}
