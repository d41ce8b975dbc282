// SPDX-License-Identifier: GPL-2.0
/* Sleeps in three places, each through another system call, for the milliseconds in argv. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#define NR_NAPS	5

static struct timespec from_ms(long ms)
{
	return (struct timespec){ ms / 1000, ms % 1000 * 1000000 };
}

static void sleep_once(long ms)
{
	struct timespec time = from_ms(ms);

	nanosleep(&time, NULL);
}

/* By the number of waits, this would be the largest. */
static void poll_often(long ms)
{
	for (int i = 0; i < NR_NAPS; i++)
		poll(NULL, 0, ms / NR_NAPS);
}

static void await_signal(long ms)
{
	struct timespec time = from_ms(ms);
	sigset_t none;

	sigemptyset(&none);
	sigtimedwait(&none, NULL, &time);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return EXIT_FAILURE;
	sleep_once(atol(argv[1]));
	poll_often(atol(argv[2]));
	await_signal(atol(argv[3]));
	return EXIT_SUCCESS;
}
