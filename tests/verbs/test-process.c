// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Threads, forks and credentials. */
#include <pthread.h>
#include <unistd.h>

#include "harness.h"

#define THREADS 4
#define SENDS_PER_THREAD 500
#define FLUSHES_PER_THREAD 60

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

	OPEN_PAIR();
	child = fork();
	CHECK(child >= 0);
	if (!child) {
		check_transfer(&a, 100);
		exit(EXIT_SUCCESS);
	}
	await_success(child);
}

TEST(fork_protection_ends_with_the_region)
{
	pid_t child;

	CHECK_OK(ibv_fork_init());
	OPEN_PAIR();
	CHECK_OK(ibv_dereg_mr(a.mr));
	child = fork();
	CHECK(child >= 0);
	if (!child)
		exit(a.memory[0]);
	await_success(child);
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

static void run_threads(void *(*work)(void *number))
{
	pthread_t threads[THREADS];

	for (uintptr_t i = 0; i < THREADS; i++)
		CHECK_OK(pthread_create(&threads[i], NULL, work, (void *)i));
	for (int i = 0; i < THREADS; i++)
		CHECK_OK(pthread_join(threads[i], NULL));
}

TEST_BOTH(threads_share_queues)
{
	OPEN_PAIR(.on_srq = use_builders);
	run_threads(exchange);
	for (size_t id = 0; id < ARRAY_SIZE(times_received); id++)
		CHECK_EQ(times_received[id], 1);
}

static void *post_to_a_failed_qp(void *number)
{
	struct request request;

	prepare(&request, &a, IBV_WR_SEND, 0, 8);
	for (size_t i = 0; i < FLUSHES_PER_THREAD; i++) {
		request.wr.wr_id = (uintptr_t)number * FLUSHES_PER_THREAD + i;
		post(&a, &request.wr);
		receive(&a, request.wr.wr_id, 0, 100);
	}
	return NULL;
}

static void check_each_flushed_once(struct ibv_cq *cq)
{
	bool seen[THREADS * FLUSHES_PER_THREAD] = { false };

	for (size_t i = 0; i < ARRAY_SIZE(seen); i++) {
		const uint64_t id = await(cq, IBV_WC_WR_FLUSH_ERR).wr_id;

		CHECK(id < ARRAY_SIZE(seen) && !seen[id]);
		seen[id] = true;
	}
	check_quiet(cq);
}

TEST(threads_post_to_a_failed_qp)
{
	for (int type = IBV_QPT_RC; type <= IBV_QPT_UD; type++) {
		OPEN_PAIR(.type = type, .depth = THREADS * FLUSHES_PER_THREAD);
		set_state(&a, IBV_QPS_ERR);
		run_threads(post_to_a_failed_qp);
		check_each_flushed_once(a.send_cq);
		check_each_flushed_once(a.recv_cq);
	}
}
