/* The names that %I and %P print. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dcore/base/alloc.h"
#include "dcore/format/net_names.h"

typedef const struct net_names *names_reader(struct arena *arena, const char *path);

static const struct net_names *read_text(struct arena *arena, names_reader *reader,
					 const char *text)
{
	autoclose int fd = memfd_create("names", MFD_CLOEXEC);
	autofree char *path = xasprintf("/proc/self/fd/%d", fd);

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	return reader(arena, path);
}

static void a_host_has_the_first_name_of_its_address(UNUSED void **state)
{
	struct arena arena = { 0 };
	const struct net_names *hosts = read_text(&arena, host_names_read,
						  "# 192.0.2.9 comment\n"
						  "192.0.2.7\tzebra alias # note\n"
						  "192.0.2.8\n"
						  "2001:DB8:0::1 six\r\n"
						  "192.0.2.7 aardvark");

	assert_string_equal(host_name_of(hosts, "192.0.2.7"), "zebra");
	assert_string_equal(host_name_of(hosts, "2001:db8::1"), "six");
	assert_null(host_name_of(hosts, "192.0.2.8"));
	assert_null(host_name_of(hosts, "192.0.2.9"));
	assert_null(host_name_of(hosts, "c000:207::"));
	assert_null(host_name_of(hosts, "<unknown>"));
	assert_null(host_name_of(host_names_read(&arena, "/nonesuch"), "192.0.2.7"));
	arena_free(&arena);
}

static void a_port_has_its_first_name_in_tcp_or_udp(UNUSED void **state)
{
	struct arena arena = { 0 };
	const struct net_names *ports =
		read_text(&arena, port_names_read,
			  "shell 514/tcp cmd\nsyslog 514/udp\nntp 123/udp\nzip 6/ddp\n");

	assert_string_equal(port_name_of(ports, 514), "shell");
	assert_string_equal(port_name_of(ports, 123), "ntp");
	assert_null(port_name_of(ports, 6));
	assert_null(port_name_of(ports, 65536 + 123));
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_host_has_the_first_name_of_its_address),
		cmocka_unit_test(a_port_has_its_first_name_in_tcp_or_udp),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
