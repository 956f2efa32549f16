#include "dcore/base/nearest.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

enum {
	LONGEST_WORD = 63
};

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	unsigned char cost[LONGEST_WORD + 1][LONGEST_WORD + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	size_t word_length = strlen(nearest->word), name_length = strlen(name);
	size_t allowed = (word_length + 1) / 3;

	if (MAX(word_length, name_length) > LONGEST_WORD || name_length > word_length + allowed ||
	    word_length > name_length + allowed)
		return;

	size_t distance = edit_distance(nearest->word, word_length, name, name_length);

	/* The wrong case is one slip, however long the word. */
	if (distance && !strcasecmp(nearest->word, name))
		distance = 1;

	if (distance && distance <= allowed && (!nearest->best || distance < nearest->distance)) {
		nearest->best = name;
		nearest->distance = distance;
	}
}
