#include "backend-tracefs/engine/namer.h"

#include <pthread.h>

#include "backend-tracefs/process/spaces.h"
#include "backend-tracefs/user/jit_map.h"

struct shared_space {
	struct space *fresh;	 /* not yet taken up by the naming thread; or NULL */
	struct space *current;	 /* the naming thread's; or NULL */
	struct jit_map *jit_map; /* which outlasts them */
};

struct namer {
	struct host host;
	struct backend *backend;
	struct table twins; /* of struct object *, by struct twin_key; the tracing thread's */
	pthread_mutex_t lock;
	struct table spaces; /* of struct shared_space, by id; under the lock */
};

/* A file that could not be opened at first may be later. */
struct twin_key {
	const struct object *object;
	const Elf *elf;
};

static struct object *twin_of(struct namer *namer, const struct object *object)
{
	struct twin_key key = { object, object->elf };
	struct object **twin = table_insert(&namer->twins, &key, sizeof(key), NULL);

	if (!*twin)
		*twin = object_twin(object);
	return *twin;
}

static void release(struct space *space)
{
	if (!space)
		return;
	space->jit_map = NULL;
	space_free(space);
}

void namer_share(struct namer *namer, uint64_t address_space)
{
	const struct space *space = spaces_get(namer->backend->context.spaces, address_space);

	if (!space)
		return;

	struct space *copy = space_copy(space, space->pid);

	vec_each(mapping, &copy->mappings)
		if (mapping->object)
			mapping->object = twin_of(namer, mapping->object);
	pthread_mutex_lock(&namer->lock);

	struct shared_space *shared =
		table_insert(&namer->spaces, &address_space, sizeof(address_space), NULL);

	if (space->jit_map && !shared->jit_map)
		shared->jit_map = jit_map_twin(space->jit_map);
	copy->jit_map = shared->jit_map;
	release(shared->fresh);
	shared->fresh = copy;
	pthread_mutex_unlock(&namer->lock);
}

static const struct space *latest(struct namer *namer, uint64_t address_space)
{
	pthread_mutex_lock(&namer->lock);

	struct shared_space *shared =
		table_find(&namer->spaces, &address_space, sizeof(address_space));

	if (shared && shared->fresh) {
		release(shared->current);
		shared->current = shared->fresh;
		shared->fresh = NULL;
	}
	pthread_mutex_unlock(&namer->lock);
	return shared ? shared->current : NULL;
}

static struct symbol_name name_address(struct host *host, uint64_t address_space, uint64_t address)
{
	struct namer *namer = CONTAINER_OF(host, struct namer, host);
	struct host *own = &namer->backend->host;

	return address_space ? space_name(latest(namer, address_space), address)
			     : own->name_address(own, 0, address);
}

struct namer *namer_create(struct backend *backend)
{
	struct namer *namer = xmalloc(sizeof(*namer));

	*namer = (struct namer){
		.host.name_address = name_address,
		.backend = backend,
		.twins = TABLE_OF(struct object *),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.spaces = TABLE_OF(struct shared_space),
	};
	return namer;
}

void namer_free(struct namer *namer)
{
	struct shared_space *shared;
	struct object **twin;

	if (!namer)
		return;
	table_each(shared, &namer->spaces) {
		release(shared->fresh);
		release(shared->current);
		jit_map_free(shared->jit_map);
	}
	table_each(twin, &namer->twins)
		object_free(*twin);
	table_free(&namer->spaces);
	table_free(&namer->twins);
	free(namer);
}

struct host *namer_host(struct namer *namer)
{
	return &namer->host;
}
