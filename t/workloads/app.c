/*
 * app.c - draws frames and marks them as an Android app does. It is in examples/atrace.txt.
 *
 * `app frames N` draws N frames of two steps, on one CPU. In the third, it wakes a real-time thread
 * that decodes an image for 20 ms on the same CPU, so that frame is late.
 */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	LATE_FRAME = 3,
	STEP_US = 2000,
	DECODE_US = 20000,
	REST_US = 10000
};

struct app {
	int marker;
	pid_t pid;
	sem_t image;
};

static void mark(const struct app *app, char kind, const char *rest)
{
	char text[64];
	int length =
		snprintf(text, sizeof(text), "%c|%d%s%s", kind, app->pid, *rest ? "|" : "", rest);

	REQUIRE(write(app->marker, text, length) == length);
}

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void work(long length)
{
	for (long until = microseconds() + length; microseconds() < until;)
		continue;
}

static void *decode(void *context)
{
	struct app *app = context;

	prctl(PR_SET_NAME, "decoder");
	REQUIRE(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) == 0);
	REQUIRE(sem_wait(&app->image) == 0);
	mark(app, 'B', "decode image");
	work(DECODE_US);
	mark(app, 'E', "");
	mark(app, 'F', "load image|1");
	mark(app, 'C', "images queued|0");
	return NULL;
}

static void draw_frame(struct app *app, bool wants_image)
{
	mark(app, 'B', "frame");
	mark(app, 'B', "layout");
	work(STEP_US);
	mark(app, 'E', "");
	mark(app, 'B', "draw");
	if (wants_image) {
		mark(app, 'S', "load image|1");
		mark(app, 'C', "images queued|1");
		sem_post(&app->image);
	}
	work(STEP_US);
	mark(app, 'E', "");
	mark(app, 'E', "");
}

static void draw_frames(long count)
{
	struct app app = { MUST(open("/sys/kernel/tracing/trace_marker", O_WRONLY)),
			   .pid = getpid() };
	pthread_t decoder;

	REQUIRE(count >= LATE_FRAME);
	move_to_cpu(0);
	sem_init(&app.image, 0, 0);
	REQUIRE(pthread_create(&decoder, NULL, decode, &app) == 0);
	for (long frame = 1; frame <= count; frame++) {
		usleep(REST_US);
		draw_frame(&app, frame == LATE_FRAME);
	}
	pthread_join(decoder, NULL);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = { { "frames", draw_frames }, { 0 } };

	return run_mode(modes, argc, argv);
}
