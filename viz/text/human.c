#include "viz/text/human.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "dcore/aggregate/tally.h"
#include "dcore/base/text.h"

struct phrase phrase_of(const char *format, ...)
{
	struct phrase phrase;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(phrase.text, sizeof(phrase.text), format, arguments);
	va_end(arguments);
	return phrase;
}

/* Each unit is a thousand of the one before. */
static struct phrase scaled(double number, const char *const *units, size_t count)
{
	size_t unit = 0;

	for (; fabs(number) >= 999.5 && unit + 1 < count; unit++)
		number /= 1000;
	return phrase_of(fabs(number) < 999.5 ? "%.3g%s" : "%.0f%s", number, units[unit]);
}

struct phrase human_count(double number)
{
	static const char *const units[] = { "", "k", "M", "G", "T", "P", "E" };

	if (fabs(number) >= 100 && fabs(number) < 9999.5)
		return phrase_of("%.0f", number);
	return scaled(number, units, COUNT_OF(units));
}

struct phrase human_duration(double nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };

	return nanoseconds == 0 ? phrase_of("0") : scaled(nanoseconds, units, COUNT_OF(units));
}

int aggregation_time_places(const struct aggregation *aggregation)
{
	const char *underscore = strrchr(aggregation->name, '_');
	const char *word = underscore ? underscore + 1 : aggregation->name;

	if (aggregation->function == AGG_COUNT)
		return 0;
	return !strcmp(word, "ns") ? 9 : !strcmp(word, "us") ? 6 : !strcmp(word, "ms") ? 3 : 0;
}

struct phrase human_value(const struct aggregation *aggregation, double value)
{
	int places = aggregation_time_places(aggregation);

	return places ? human_duration(value * pow(10, 9 - places)) : human_count(value);
}

/* Exact, except for a time on a log scale: neighbouring edges must not look alike. */
static struct phrase human_edge(const struct aggregation *aggregation, int64_t edge)
{
	static const char *const units[2][7] = { { "", "k", "M", "G", "T", "P", "E" },
						 { "", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei" } };
	bool is_binary = aggregation->function == AGG_QUANTIZE;
	int64_t step = is_binary ? 1024 : 1000;
	size_t unit = 0;

	if (aggregation_time_places(aggregation) && aggregation->function != AGG_LQUANTIZE)
		return human_value(aggregation, (double)edge);
	for (; edge && edge % step == 0; unit++)
		edge /= step;
	return phrase_of("%" PRId64 "%s", edge, units[is_binary][unit]);
}

struct phrase human_bucket(const struct histogram *histogram, size_t bucket)
{
	static const char *const relations[] = {
		[BUCKET_FROM] = "",	  [BUCKET_BELOW] = "<",	    [BUCKET_AT_MOST] = "<=",
		[BUCKET_AT_LEAST] = ">=", [BUCKET_NEAR_ZERO] = "<",
	};
	struct bucket_label label = histogram_label(histogram, bucket);

	return phrase_of("%s%s", relations[label.kind],
			 human_edge(histogram->aggregation, label.value).text);
}

struct phrase human_percentile(const struct histogram *histogram, size_t bucket)
{
	int64_t lowest = histogram_lowest(histogram, bucket);
	int64_t highest = histogram_highest(histogram, bucket);

	if (lowest == highest)
		return human_edge(histogram->aggregation, lowest);
	if (highest == INT64_MAX)
		return phrase_of(">=%s", human_edge(histogram->aggregation, lowest).text);
	return phrase_of("<%s", human_edge(histogram->aggregation, highest + 1).text);
}

char *human_aggregation(const struct aggregation *aggregation)
{
	STRBUF(text);

	strbuf_printf(&text, "@%s = %s()", aggregation->name,
		      aggregating_function_name(aggregation->function));
	for (size_t i = 0; i < aggregation->key_count; i++) {
		strbuf_puts(&text, i ? ", " : " by ");
		text_escape(&text, aggregation->key_names[i], strlen(aggregation->key_names[i]));
	}
	return strbuf_take(&text);
}
