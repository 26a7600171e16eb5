// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Threads, forks and credentials. */
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define NOBODY 65534
#define THREADS 4
#define SENDS_PER_THREAD 500

TEST_BOTH(posting_works_after_setuid)
{
	OPEN_PAIR();
	check_transfer(&a, 100);
	CHECK_OK(setuid(NOBODY));
	for (int i = 0; i < 3; i++)
		check_transfer(&a, 100);
	close_end(&a);
	close_end(&b);
}

TEST(posting_works_in_a_child)
{
	pid_t child;
	int status;

	OPEN_PAIR();
	child = fork();
	CHECK(child >= 0);
	if (!child) {
		check_transfer(&a, 100);
		exit(EXIT_SUCCESS);
	}
	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK_OK(status);
}

TEST(fork_protection_ends_with_the_region)
{
	pid_t child;
	int status;

	CHECK_OK(ibv_fork_init());
	OPEN_PAIR();
	CHECK_OK(ibv_dereg_mr(a.mr));
	child = fork();
	CHECK(child >= 0);
	if (!child)
		exit(a.memory[0]);
	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK_OK(status);
}

static int times_received[THREADS * SENDS_PER_THREAD];

/* Each turn posts one receive and one send, and takes any one of each back. */
static void *exchange(void *number)
{
	struct request request;

	for (size_t i = 0; i < SENDS_PER_THREAD; i++) {
		const size_t id = (uintptr_t)number * SENDS_PER_THREAD + i;
		struct ibv_wc wc;
		size_t got;

		memcpy(a.memory + id * sizeof(id), &id, sizeof(id));
		receive(&b, id, id * sizeof(id), sizeof(id));
		post(&a, prepare(&request, &a, IBV_WR_SEND, id * sizeof(id),
				 sizeof(id)));
		await(a.send_cq, IBV_WC_SUCCESS);

		wc = await(b.recv_cq, IBV_WC_SUCCESS);
		memcpy(&got, b.memory + wc.wr_id * sizeof(id), sizeof(id));
		CHECK(got < ARRAY_SIZE(times_received));
		__atomic_add_fetch(&times_received[got], 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

TEST_BOTH(threads_share_queues)
{
	pthread_t threads[THREADS];

	OPEN_PAIR(.on_srq = use_builders);
	for (uintptr_t i = 0; i < THREADS; i++)
		CHECK_OK(
			pthread_create(&threads[i], NULL, exchange, (void *)i));
	for (int i = 0; i < THREADS; i++)
		CHECK_OK(pthread_join(threads[i], NULL));
	for (size_t id = 0; id < ARRAY_SIZE(times_received); id++)
		CHECK_EQ(times_received[id], 1);
}
