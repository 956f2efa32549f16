#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <kbuffer.h>

#include "backend-tracefs/stream/byte_order.h"
#include "t/unit/page_builder.h"

static const uint8_t payload[600] = { 1, 2, 3, 4, 5, 6, 7, 8 };

struct decoded {
	struct record records[BUILT_PAGE_SIZE / 8];
	struct record_batch batch;
};

static bool decode(const struct page_builder *page, struct decoded *out)
{
	return ring_page_decode(&page->layout, page->bytes, out->records, &out->batch);
}

static void build_random_page(struct page_builder *page, uint64_t *seed)
{
	static const int64_t losses[] = { 0, 0, -1, 12345 };
	unsigned commit_size = next_random(seed) % 2 ? 4 : 8;
	bool is_swapped = next_random(seed) % 2;

	page_begin(page, commit_size, is_swapped, next_random(seed));
	page_add_record(page, 0, payload, 8);
	while (page_has_room(page, sizeof(payload))) {
		uint32_t choice = next_random(seed) % 16, delta = next_random(seed);
		size_t size = 4 + next_random(seed) % (choice % 4 ? 120 : sizeof(payload) - 4);

		if (choice == 1)
			page_add_discarded(page, delta % 1000, size);
		else if (choice == 2)
			page_add_time_extend(page, (uint64_t)delta << 9);
		else if (choice == 3)
			page_add_time_stamp(page, (uint64_t)delta << 20);
		else
			page_add_record(page, delta, payload, size);
	}
	page_finish(page, losses[next_random(seed) % COUNT_OF(losses)]);
}

static void assert_same_as_kbuffer(struct page_builder *page, const struct record_batch *batch)
{
	bool is_big = page->layout.is_swapped != HOST_IS_BIG_ENDIAN;
	struct kbuffer *reader =
		kbuffer_alloc(page->layout.commit_size == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
			      is_big ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
	unsigned long long time;
	size_t count = 0;

	assert_int_equal(kbuffer_load_subbuffer(reader, page->bytes), 0);
	assert_int_equal(kbuffer_missed_events(reader),
			 batch->follows_loss && !batch->lost ? -1 : (int)batch->lost);
	for (void *data = kbuffer_read_event(reader, &time); data;
	     data = kbuffer_next_event(reader, &time), count++) {
		assert_true(count < batch->count);
		assert_ptr_equal(batch->records[count].data, data);
		assert_int_equal(batch->records[count].timestamp, time);
		assert_int_equal(batch->records[count].size, kbuffer_event_size(reader));
	}
	assert_int_equal(count, batch->count);
	kbuffer_free(reader);
}

static void random_pages_decode_as_kbuffer_does(UNUSED void **state)
{
	struct page_builder page;
	struct decoded out;
	uint64_t seed = 1;

	for (int i = 0; i < 2000; i++) {
		build_random_page(&page, &seed);
		assert_true(decode(&page, &out));
		assert_same_as_kbuffer(&page, &out.batch);
	}
}

static void an_absolute_time_keeps_its_top_bits(UNUSED void **state)
{
	uint64_t boundary = UINT64_C(3) << 59;
	struct page_builder page;
	struct decoded out;

	page_begin(&page, 8, false, boundary - 100);
	page_add_time_stamp(&page, boundary - 50);
	page_add_record(&page, 0, payload, 8);
	page_add_time_stamp(&page, boundary + 7);
	page_add_record(&page, 0, payload, 8);
	page_finish(&page, 0);
	assert_true(decode(&page, &out));
	assert_int_equal(out.records[0].timestamp, boundary - 50);
	assert_int_equal(out.records[1].timestamp, boundary + 7);
}

static void padding_with_no_time_ends_the_page(UNUSED void **state)
{
	struct page_builder page;
	struct decoded out;

	page_begin(&page, 8, false, 0);
	page_add_record(&page, 0, payload, 8);
	page_add_discarded(&page, 1U << 27, 8);
	page_add_record(&page, 0, payload, 8);
	page_finish(&page, 0);
	assert_true(decode(&page, &out));
	assert_int_equal(out.batch.count, 1);
}

static void a_record_that_is_cut_short_is_damage(UNUSED void **state)
{
	struct page_builder page;
	struct decoded out;

	for (size_t size = 16; size <= 160; size *= 10) {
		page_begin(&page, 4, true, 0);
		page_add_record(&page, 0, payload, 8);
		page_add_record(&page, 0, payload, size);
		page.end -= 4;
		page_finish(&page, 0);
		assert_false(decode(&page, &out));
		assert_int_equal(out.batch.count, 1);
	}
}

static void damaged_pages_yield_records_inside_the_page(UNUSED void **state)
{
	struct page_builder page;
	struct decoded out;
	uint64_t seed = 2;
	int refused = 0;

	for (int i = 0; i < 5000; i++) {
		build_random_page(&page, &seed);
		for (int hits = 0; hits < 20; hits++) {
			size_t where = next_random(&seed) % (i % 8 ? BUILT_PAGE_SIZE : 64);

			page.bytes[where] = next_random(&seed);
		}
		refused += !decode(&page, &out);
		assert_true(out.batch.count <= ring_page_capacity(&page.layout));
		for (const struct record *r = out.records; r < out.records + out.batch.count; r++)
			assert_true(r->data > page.bytes &&
				    r->data + r->size <= page.bytes + BUILT_PAGE_SIZE);
	}
	assert_in_range(refused, 500, 4500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_pages_decode_as_kbuffer_does),
		cmocka_unit_test(an_absolute_time_keeps_its_top_bits),
		cmocka_unit_test(padding_with_no_time_ends_the_page),
		cmocka_unit_test(a_record_that_is_cut_short_is_damage),
		cmocka_unit_test(damaged_pages_yield_records_inside_the_page),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
