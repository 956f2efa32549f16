/* network.c - the subroutines for byte order and network addresses. */
#include <arpa/inet.h>
#include <endian.h>
#include <linux/if_infiniband.h>
#include <net/ethernet.h>
#include <net/if_arp.h>
#include <stdio.h>
#include <string.h>

#include "dcore/vm/subroutines/call.h"

bool call_swap16(struct call *call)
{
	call->result.bits = htobe16(call->arguments[0].bits);
	return true;
}

bool call_swap32(struct call *call)
{
	call->result.bits = htobe32(call->arguments[0].bits);
	return true;
}

bool call_swap64(struct call *call)
{
	call->result.bits = htobe64(call->arguments[0].bits);
	return true;
}

/* Unless `is_strict`, an IPv6 address that holds an IPv4 one is shown as that alone. */
static bool gives_address(struct call *call, int family, size_t argument, bool is_strict)
{
	size_t size = family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
	const uint8_t *bytes = memory_read(&call->vm->memory, call_space(call, argument),
					   call->arguments[argument].bits, size);
	char text[INET6_ADDRSTRLEN];

	if (!bytes)
		return false;

	const char *shown = inet_ntop(family, bytes, text, sizeof(text));

	if (!is_strict && strchr(shown, '.'))
		shown = strrchr(shown, ':') + 1;
	return call_gives_text(call, shown, strlen(shown));
}

bool call_inet_ntoa(struct call *call)
{
	return gives_address(call, AF_INET, 0, true);
}

bool call_inet_ntoa6(struct call *call)
{
	return gives_address(call, AF_INET6, 0, call->arguments[1].bits != 0);
}

bool call_inet_ntop(struct call *call)
{
	int64_t family = call->arguments[0].integer;

	if (family != AF_INET && family != AF_INET6)
		return call_is_illegal(call);
	return gives_address(call, (int)family, 1, true);
}

bool call_link_ntop(struct call *call)
{
	int64_t hardware = call->arguments[0].integer;

	if (hardware != ARPHRD_ETHER && hardware != ARPHRD_INFINIBAND)
		return call_is_illegal(call);

	size_t size = hardware == ARPHRD_ETHER ? ETH_ALEN : INFINIBAND_ALEN;
	const uint8_t *bytes =
		memory_read(&call->vm->memory, call_space(call, 1), call->arguments[1].bits, size);
	char text[3 * INFINIBAND_ALEN + 1];

	if (!bytes)
		return false;
	for (size_t i = 0; i < size; i++)
		snprintf(text + 3 * i, sizeof("00:"), "%02x:", bytes[i]);
	return call_gives_text(call, text, 3 * size - 1);
}
