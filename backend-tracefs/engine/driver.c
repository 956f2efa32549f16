#include "backend-tracefs/engine/driver.h"

static void offer(struct driver *driver, struct compile_request *request)
{
	struct backend *backend = driver->backend;

	request->providers = backend->providers.items;
	request->provider_count = backend->providers.count;
	request->kernel_names = &backend->system->names;
	request->lacks = backend->host.lacks;
	request->warnings = &backend->context.warnings;
}

static void free_driver(struct driver *driver)
{
	backend_free(driver->backend);
	free(driver);
}

struct driver *driver_create(struct backend *backend)
{
	struct driver *driver = xmalloc(sizeof(*driver));

	*driver = (struct driver){ backend, &backend->host, .offer = offer, .free = free_driver };
	return driver;
}
