/* live_features.h - finds what the running kernel can do, by looking and by trying. */
#pragma once

#include "backend-tracefs/kernel/system.h"
#include "backend-tracefs/system/boot_cache.h"
#include "backend-tracefs/tracefs/files.h"

struct feature_search {
	struct system *system;
	struct tracefs_instance *tracefs; /* NULL until it has been opened */
	struct strbuf readme;		  /* which lists the syntax that the kernel takes */
	struct boot_cache verdicts;	  /* of self-tests */
	bool has_read_verdicts, repeats_self_tests;
};

/* Opens it on first use. */
struct boot_cache *feature_search_cache(struct feature_search *search);
/* As system_lacks(). */
const char *feature_search_run(struct feature_search *search, enum kernel_feature feature);
/* As the system's refuses_kprobe(). */
bool feature_search_refuses_kprobe(struct feature_search *search, const char *function);
/* As the system's misses_work(). */
bool feature_search_misses_work(struct feature_search *search, enum work_kind kind,
				const char *function);
/* As the system's is_kept_in(). */
bool feature_search_is_kept_in(struct feature_search *search, enum kept_pointer pointer,
			       const char *name);
/* As the system's find_member(). */
void feature_search_find_member(struct feature_search *search, enum kernel_member member);
void feature_search_free(struct feature_search *search);
