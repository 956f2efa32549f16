/*
 * stable.h - providers that are tables: DTrace's probe names, mapped onto Linux's sites.
 *
 * A probe is one row for each site at which it fires. Where there are several ways to get it, the
 * rows are numbered by route, and the first route whose sites all exist is taken.
 */
#pragma once

#include "backend-tracefs/capture/extractor.h"
#include "backend-tracefs/providers/providers.h"

enum {
	STABLE_SOURCES = 16
};

#define SIGNATURE(...)                                                              \
	{                                                                           \
		.arguments = (const struct probe_argument[]){ __VA_ARGS__ },        \
		.count = COUNT_OF(((const struct probe_argument[]){ __VA_ARGS__ })) \
	}
#define PLAIN_ARGUMENT(from, type)                  \
	{                                           \
		.slot = (from), .type_name = (type) \
	}
#define TRANSLATED_ARGUMENT(from, type, to)                                  \
	{                                                                    \
		.slot = (from), .type_name = (type), .translated_name = (to) \
	}
#define THREAD_ARGUMENT(from) TRANSLATED_ARGUMENT(from, "__thread_id_t", "lwpsinfo_t *")
#define PROCESS_ARGUMENT(from) TRANSLATED_ARGUMENT(from, "__thread_id_t", "psinfo_t *")

/* Of a probe that fires when a counter rises. */
enum {
	INCREMENT
};

extern const struct signature increment_signature;

/* A firing that a row's hook may change or turn down. */
struct stable_firing {
	struct provider_context *context;
	void *state; /* the provider's */
	const struct stable_row *row;
	const struct hit *hit;
	struct extractor *extractor;
	struct firing *firing;
};

struct stable_row {
	const char *name;
	struct site site;
	/* By slot. Those past the probe's arguments can carry what `adjust` needs. */
	const struct fetch *sources[STABLE_SOURCES];
	const struct signature *signature; /* that of the probe's first row counts */
	/* Optional. Returns whether the probe fires. With it, every source is captured. */
	bool (*adjust)(const struct stable_firing *firing);
	int64_t detail;		 /* for `adjust` */
	bool is_optional;	 /* the probe is whole without this site, as without IPv6 */
	bool sees_tracer;	 /* even if its table does not */
	bool suits_copy;	 /* no copy of the function can move the arguments that are read */
	uint8_t route;		 /* from 0, in the order of preference */
	bool is_in_other_thread; /* than the probe's, so it cannot give a stack or curthread */
	/* Optional. Why the row cannot be used though its site is there, or NULL. */
	const char *(*obstacle)(struct system *system);
	const char *refusal; /* why Linux has no such probe; the row has nothing else */
};

struct stable_table {
	const char *name;
	const struct stable_row *rows; /* probes at one site fire in this order */
	size_t row_count;
	const char *module; /* optional: it has the probes only of descriptions that name this */
	const char *module_apart; /* optional: one that another table of this name has */
	bool sees_tracer;
	const char *event_system; /* optional: to record whole, since the hooks need more than the
				     rows */
	uint64_t sound_pointers;  /* as in struct binding */
	size_t state_size;	  /* zeroed */
	/* Optional. Called for each enabled probe before its rows are planned. */
	int (*prepare)(struct provider_context *context, void *state, struct plan *plan,
		       const struct enabled_probe *probe, struct diag *diag);
	/* Optional. The same for each of its rows on the route that is taken. */
	int (*prepare_row)(void *state, struct plan *plan, const struct stable_row *row,
			   struct diag *diag);
	/* Optional. Whether the probe is better taken in its own thread, where a route can. */
	bool (*prefers_own_thread)(const struct plan *plan, const struct enabled_probe *probe);
	/* Optional. Whether the probe belongs to the thread in its first slot, not the current. */
	bool (*is_about_argument)(const char *probe);
	void (*free_state)(void *state);
};

struct kernel_provider *stable_provider_create(struct provider_context *context,
					       const struct stable_table *table);
