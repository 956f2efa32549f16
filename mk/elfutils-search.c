/*
 * elfutils-search.c - what the static libelf and libdw of elfutils 0.192 call and do not contain.
 *
 * They wrap <search.h> in a lock. A tree begins with its root, and only one thread here uses them.
 */
#include <search.h>
#include <stddef.h>

void *eu_tsearch(const void *key, void **tree, __compar_fn_t compare)
{
	return tsearch(key, tree, compare);
}

void *eu_tfind(const void *key, void **tree, __compar_fn_t compare)
{
	return tfind(key, tree, compare);
}

void *eu_tdelete(const void *key, void **tree, __compar_fn_t compare)
{
	return tdelete(key, tree, compare);
}

void eu_search_tree_init(void **tree)
{
	*tree = NULL;
}

void eu_search_tree_fini(void **tree, void (*free_node)(void *))
{
	tdestroy(*tree, free_node);
}
