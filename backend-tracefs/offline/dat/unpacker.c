#include "backend-tracefs/offline/dat/unpacker.h"

#include <pthread.h>
#include <signal.h>

#include "dcore/base/alloc.h"

/* Waking the thread costs a good part of what a chunk does, so it sleeps until several wait. */
enum {
	WORTH_WAKING = 8
};

struct unpacker {
	struct decompressor own, helpers;
	pthread_t helper;
	bool has_helper;
	pthread_mutex_t lock; /* for what follows, and each chunk's `is_done` */
	pthread_cond_t has_work, has_done;
	struct chunk *first, *last;
	size_t waiting;
	bool is_closing;
};

struct unpacker *unpacker_create(enum compression compression)
{
	struct unpacker *unpacker = xmalloc(sizeof(*unpacker));

	*unpacker = (struct unpacker){
		.own.compression = compression,
		.helpers.compression = compression,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_work = PTHREAD_COND_INITIALIZER,
		.has_done = PTHREAD_COND_INITIALIZER,
	};
	return unpacker;
}

/* Called with the lock, which it lets go of meanwhile. */
static void unpack_first(struct unpacker *unpacker, struct decompressor *decompressor)
{
	struct chunk *chunk = unpacker->first;

	unpacker->first = chunk->next;
	unpacker->waiting--;
	pthread_mutex_unlock(&unpacker->lock);
	chunk_unpack(chunk, decompressor);
	pthread_mutex_lock(&unpacker->lock);
	chunk->is_done = true;
	pthread_cond_signal(&unpacker->has_done);
}

static void *help(void *context)
{
	struct unpacker *unpacker = context;

	pthread_mutex_lock(&unpacker->lock);
	while (!unpacker->is_closing) {
		if (unpacker->first)
			unpack_first(unpacker, &unpacker->helpers);
		else
			pthread_cond_wait(&unpacker->has_work, &unpacker->lock);
	}
	pthread_mutex_unlock(&unpacker->lock);
	return NULL;
}

/* Signals are for the other threads. */
static bool start_helper(struct unpacker *unpacker)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	bool has_started = pthread_create(&unpacker->helper, NULL, help, unpacker) == 0;

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return has_started;
}

void unpacker_add(struct unpacker *unpacker, struct chunk *chunk)
{
	chunk->is_done = false;
	chunk->next = NULL;
	pthread_mutex_lock(&unpacker->lock);
	*(unpacker->first ? &unpacker->last->next : &unpacker->first) = chunk;
	unpacker->last = chunk;

	bool needs_help = ++unpacker->waiting == WORTH_WAKING;

	pthread_mutex_unlock(&unpacker->lock);
	if (needs_help && unpacker->has_helper)
		pthread_cond_signal(&unpacker->has_work);
	else if (needs_help)
		unpacker->has_helper = start_helper(unpacker);
}

void unpacker_finish(struct unpacker *unpacker, const struct chunk *chunk)
{
	pthread_mutex_lock(&unpacker->lock);
	while (!chunk->is_done) {
		if (unpacker->first)
			unpack_first(unpacker, &unpacker->own);
		else
			pthread_cond_wait(&unpacker->has_done, &unpacker->lock);
	}
	pthread_mutex_unlock(&unpacker->lock);
}

void unpacker_free(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	if (unpacker->has_helper) {
		pthread_mutex_lock(&unpacker->lock);
		unpacker->is_closing = true;
		pthread_mutex_unlock(&unpacker->lock);
		pthread_cond_signal(&unpacker->has_work);
		pthread_join(unpacker->helper, NULL);
	}
	decompressor_free(&unpacker->own);
	decompressor_free(&unpacker->helpers);
	free(unpacker);
}
