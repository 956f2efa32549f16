#include "dcore/format/net_names.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>

#include "dcore/base/strbuf.h"
#include "dcore/base/vec.h"

enum {
	LARGEST_FILE = 16 << 20
};

/* An address, or a port. */
struct net_key {
	int64_t number; /* the port, or the address's family */
	uint8_t address[sizeof(struct in6_addr)];
};

struct net_name {
	struct net_key key;
	const char *name;
};

struct net_names {
	const struct net_name *sorted;
	size_t count;
};

/* From the first two words of a line. */
typedef bool line_parser(const char *first, const char *second, struct net_name *entry);

static bool parse_address(const char *text, struct net_key *key)
{
	key->number = strchr(text, ':') ? AF_INET6 : AF_INET;
	return inet_pton((int)key->number, text, key->address) == 1;
}

static bool parse_host(const char *address, const char *name, struct net_name *entry)
{
	entry->name = name;
	return parse_address(address, &entry->key);
}

static bool parse_port(const char *name, const char *port, struct net_name *entry)
{
	char *end;

	entry->name = name;
	entry->key.number = strtol(port, &end, 10);
	return !strcmp(end, "/tcp") || !strcmp(end, "/udp");
}

static int compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct net_key));
}

/* Names point into one copy of the file, so their addresses give its order. */
static int compare_entries(const void *a, const void *b)
{
	const struct net_name *left = a, *right = b;

	return compare_keys(a, b) ?: (left->name > right->name) - (left->name < right->name);
}

static const struct net_names *read_names(struct arena *arena, const char *path, line_parser *parse)
{
	struct net_names *names = arena_new(arena, struct net_names);
	VEC(struct net_name) entries = { 0 };
	STRBUF(text);

	if (strbuf_read_file(&text, AT_FDCWD, path, LARGEST_FILE) < 0)
		return names;

	char *rest = arena_strdup(arena, strbuf_text(&text));

	for (char *line; (line = strtok_r(rest, "\n", &rest));) {
		line[strcspn(line, "#")] = '\0';

		const char *first = strtok_r(line, " \t\r", &line);
		const char *second = first ? strtok_r(line, " \t\r", &line) : NULL;
		struct net_name entry = { 0 };

		if (second && parse(first, second, &entry))
			vec_push(&entries, entry);
	}
	if (!entries.count)
		return names;
	qsort(entries.items, entries.count, sizeof(*entries.items), compare_entries);
	vec_each(entry, &entries)
		if (!names->count || compare_keys(entry, &entries.items[names->count - 1]))
			entries.items[names->count++] = *entry;
	names->sorted = arena_copy(arena, entries.items, names->count * sizeof(*entries.items));
	vec_free(&entries);
	return names;
}

const struct net_names *host_names_read(struct arena *arena, const char *path)
{
	return read_names(arena, path, parse_host);
}

const struct net_names *port_names_read(struct arena *arena, const char *path)
{
	return read_names(arena, path, parse_port);
}

static const char *name_of(const struct net_names *names, const struct net_key *key)
{
	const struct net_name *found = names->count ? bsearch(key, names->sorted, names->count,
							      sizeof(*found), compare_keys)
						    : NULL;

	return found ? found->name : NULL;
}

const char *host_name_of(const struct net_names *hosts, const char *address)
{
	struct net_key key = { 0 };

	return parse_address(address, &key) ? name_of(hosts, &key) : NULL;
}

const char *port_name_of(const struct net_names *ports, int64_t port)
{
	return name_of(ports, &(struct net_key){ .number = port });
}
