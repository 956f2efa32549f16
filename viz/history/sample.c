#include "viz/history/sample.h"

#include "viz/label.h"

static struct gains gains_of(struct aggregation_snapshot *snapshot, struct host *host)
{
	struct gains gains = { .snapshot = snapshot };

	for (size_t row = 0; row < snapshot->row_count; row++) {
		for (size_t key = 0; key < snapshot->key_count; key++) {
			label_datum(&gains.labels, host, &snapshot->rows[row].keys[key]);
			strbuf_putc(&gains.labels, '\0');
		}
	}
	return gains;
}

void sample_take(struct sample *sample, struct vm *vm, const struct program *program,
		 struct host *host)
{
	vec_each(aggregation, &program->aggregations)
		vec_push(&sample->gains, gains_of(vm_take_changes(vm, *aggregation), host));

	struct vm_activity activity = vm_take_activity(vm);

	sample->activity[ACTIVITY_FIRINGS] = activity.firings;
	sample->activity[ACTIVITY_KERNEL_UPDATES] = activity.merged;
}

void sample_free(struct sample *sample)
{
	vec_each(gains, &sample->gains) {
		snapshot_free(gains->snapshot);
		strbuf_free(&gains->labels);
	}
	vec_free(&sample->gains);
	strbuf_free(&sample->text);
}
