#include "backend-tracefs/capture/semaphores.h"

#include <fcntl.h>
#include <unistd.h>

#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/user/space.h"

struct raised_semaphore {
	struct raised_semaphore *next;
	const struct program_site *site;
	uint64_t address;
	int memory; /* stays with the program that was running, through an exec or a reused id */
};

static uint64_t find_semaphore(const struct program_site *site)
{
	return space_find_data(site->pid, site->object, site->semaphore);
}

static bool add_to(const struct raised_semaphore *semaphore, int change)
{
	off_t at = (off_t)semaphore->address;
	uint16_t count;

	if (pread(semaphore->memory, &count, sizeof(count), at) != sizeof(count))
		return false;
	count += count || change > 0 ? change : 0;
	return pwrite(semaphore->memory, &count, sizeof(count), at) == sizeof(count);
}

static int raise_one(struct run *run, const struct program_site *site, struct diag *diag)
{
	autofree char *path = xasprintf("/proc/%d/mem", site->pid);
	struct raised_semaphore semaphore = { run->semaphores, site, find_semaphore(site), -1 };

	if (!semaphore.address)
		return diag_fail(
			diag,
			"cannot raise a probe's semaphore: process %d has not loaded %s, and %s",
			site->pid, site->object->name,
			system_lacks(run->plan->system, FEATURE_SEMAPHORES));
	semaphore.memory = open(path, O_RDWR | O_CLOEXEC);
	if (semaphore.memory < 0 || !add_to(&semaphore, 1)) {
		diag_errno(diag, "cannot raise a probe's semaphore in %s", path);
		close_variable(&semaphore.memory);
		return -1;
	}
	run->semaphores = arena_copy(&run->arena, &semaphore, sizeof(semaphore));
	return 0;
}

int semaphores_raise(struct run *run, const struct plan *plan, struct diag *diag)
{
	vec_each(tap, &plan->sampled_taps) {
		const struct program_site *site = (*tap)->program;

		if (site && site->semaphore && system_lacks(plan->system, FEATURE_SEMAPHORES) &&
		    raise_one(run, site, diag) < 0)
			return -1;
	}
	return 0;
}

/* A library may have been unloaded, and something else put in its place. */
void semaphores_lower(struct run *run)
{
	for (; run->semaphores; run->semaphores = run->semaphores->next) {
		if (find_semaphore(run->semaphores->site) == run->semaphores->address)
			add_to(run->semaphores, -1);
		close(run->semaphores->memory);
	}
}
