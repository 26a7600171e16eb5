// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Faults that take long, or for ever. */
#include <sys/wait.h>

#include "trap.h"

#define SIZE (16 * PAGE)

static int open_trapped(struct options options)
{
	open_pair(options);
	page(&b, SIZE);
	return set_trap(b.memory, PAGE);
}

#define OPEN_TRAPPED(...) open_trapped((struct options){ __VA_ARGS__ })

TEST(held_qp_delays_no_other)
{
	const int trap = OPEN_TRAPPED(.tune = await_receiver_for_ever);
	struct end held = a;
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	post_at(IBV_WR_RDMA_READ, 0, PAGE);
	CHECK(await_fault(trap) == b.memory);

	/* The others use the same region, fault too, and outlive an munmap(). */
	open_end(&a, a.options);
	CHECK_OK(ibv_query_qp(b.qp, &attr, IBV_QP_CAP, &init));
	b.qp = ibv_create_qp(b.pd, &init);
	CHECK(b.qp);
	a.peer = &b;
	reconnect();
	for (size_t i = 1; i < SIZE / PAGE; i++) {
		map_over(b.memory + i * PAGE, PAGE, MAP_PRIVATE, -1);
		check_write(i * PAGE, PAGE, i);
	}

	check_quiet(held.send_cq);
	supply(trap, b.memory, 7);
	await(held.send_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(held.memory, PAGE, 7));
}

TEST(held_send_queue_leaves_its_responder_running)
{
	const int trap = OPEN_TRAPPED();
	struct request request;

	fill_pattern(a.memory + PAGE, 8, 1);
	post(&b, prepare(&request, &b, IBV_WR_RDMA_WRITE, 0, PAGE));
	await_fault(trap);
	post_simple(&a, IBV_WR_RDMA_WRITE, PAGE, 8);
	await(a.send_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.memory + PAGE, 8, 1));

	check_quiet(b.send_cq);
	supply(trap, b.memory, 2);
	await(b.send_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(a.memory, PAGE, 2));
}

TEST(requests_behind_a_fault_wait_in_order)
{
	const int trap = OPEN_TRAPPED(.tune = await_receiver_for_ever);
	struct request requests[3];

	fill_pattern(a.memory, 2 * PAGE, 1);
	write_pattern(PAGE, 8, 1);
	memset(b.memory + PAGE, 0, 8);
	receive(&b, 0, 0, 0);
	prepare(&requests[0], &a, IBV_WR_RDMA_WRITE, 0, 8);
	prepare(&requests[1], &a, IBV_WR_RDMA_WRITE, PAGE, 8);
	prepare(&requests[2], &a, IBV_WR_SEND, 0, 0);
	post(&a, chain(requests, 3));
	await_fault(trap);
	check_quiet(b.recv_cq);
	CHECK(is_zero(b.memory + PAGE, 8));

	supply(trap, b.memory, 2);
	await(b.recv_cq, IBV_WC_SUCCESS);
	CHECK(!memcmp(b.memory, a.memory, 8));
	CHECK(!memcmp(b.memory + PAGE, a.memory + PAGE, 8));
}

/* The peer would give up after about a second of silence. */
static void allow_six_naks(struct ibv_qp_attr *attr)
{
	attr->timeout = 16;
	/* rxe's ACK timer runs on during an RNR pause. */
	attr->retry_cnt = is_rxe(near_device()) ? 7 : 3;
	attr->rnr_retry = 6;
	attr->min_rnr_timer = 1;
}

TEST(slow_fault_outlasts_the_ack_timeouts)
{
	const long long naks = counter(far_device(), "rnr_naks_sent");
	const int trap = OPEN_TRAPPED(.tune = allow_six_naks);
	uint64_t original;

	post_at(IBV_WR_ATOMIC_CMP_AND_SWP, 0, 8);
	await_fault(trap);
	usleep(1200000);
	CHECK(counter(far_device(), "rnr_naks_sent") > naks);
	supply(trap, b.memory, 1);
	await(a.send_cq, IBV_WC_SUCCESS);
	memcpy(&original, a.memory, 8);
	CHECK_EQ(original, *(uint64_t *)b.memory);
}

static void allow_no_timeout(struct ibv_qp_attr *attr)
{
	attr->timeout = 18;
	attr->retry_cnt = 0;
}

/* Each is well within the timeout of a second, but not all of them together. */
TEST(many_short_faults_spend_no_retry)
{
	struct ibv_sge list[12];
	struct ibv_recv_wr *bad_wr, wr = { .sg_list = list, .num_sge = 12 };
	int trap;

	OPEN_PAIR(.tune = allow_no_timeout, .max_sge = 12);
	page(&b, 12 * PAGE);
	trap = set_trap(b.memory, 12 * PAGE);
	for (size_t i = 0; i < ARRAY_SIZE(list); i++)
		list[i] = sge_at(&b, i * PAGE, mtu_bytes(&a));
	CHECK_OK(try_receive(&b, &wr, &bad_wr));
	post_simple(&a, IBV_WR_SEND, 0, 12 * mtu_bytes(&a));
	for (size_t i = 0; i < ARRAY_SIZE(list); i++) {
		uint8_t *address = await_fault(trap);

		usleep(110000);
		supply(trap, address, 1);
	}
	await(a.send_cq, IBV_WC_SUCCESS);
}

static void allow_one_nak(struct ibv_qp_attr *attr)
{
	allow_six_naks(attr);
	attr->rnr_retry = 1;
}

TEST(endless_fault_ends_in_an_rnr_error)
{
	const int trap = OPEN_TRAPPED(.tune = allow_one_nak);

	fill_pattern(a.memory, 8, 1);
	post_at(IBV_WR_RDMA_WRITE, 0, 8);
	await(a.send_cq, IBV_WC_RNR_RETRY_EXC_ERR);

	/* What has failed does not land later. */
	supply(trap, b.memory, 2);
	AWAIT(paging_counter("page_faults") == 1);
	CHECK(has_pattern(b.memory, PAGE, 2));
}

static void pause_long(struct ibv_qp_attr *attr)
{
	allow_six_naks(attr);
	attr->min_rnr_timer = 0;
}

TEST(slow_fault_may_fail_while_the_peer_pauses)
{
	const long long naks = counter(far_device(), "rnr_naks_sent");
	const int trap = OPEN_TRAPPED(.tune = pause_long);

	post_at(IBV_WR_RDMA_WRITE, 0, 8);
	AWAIT(counter(far_device(), "rnr_naks_sent") > naks);
	CHECK_OK(mprotect(b.memory, PAGE, PROT_READ));
	close(trap);
	await(a.send_cq, IBV_WC_REM_ACCESS_ERR);
}

TEST(datagrams_wait_for_a_while)
{
	const long long dropped = counter(far_device(), "drop_slow_fault");
	const int trap = OPEN_TRAPPED(.type = IBV_QPT_UD);

	receive(&b, 0, 0, PAGE);
	post_simple(&a, IBV_WR_SEND, 0, 8);
	await(a.send_cq, IBV_WC_SUCCESS);
	await_counter(far_device(), "drop_slow_fault", dropped + 1);

	fill_pattern(a.memory, 100, 1);
	post_simple(&a, IBV_WR_SEND, 0, 100);
	await(a.send_cq, IBV_WC_SUCCESS);
	close(trap);
	CHECK_EQ(await(b.recv_cq, IBV_WC_SUCCESS).byte_len, GRH_SIZE + 100);
	CHECK(has_pattern(b.memory + GRH_SIZE, 100, 1));
}

TEST(fault_around_waits_for_no_page)
{
	int trap;

	OPEN_PAIR();
	page(&b, SIZE);
	trap = set_trap(b.memory, SIZE);
	for (size_t i = 0; i < 5; i++)
		supply(trap, b.memory + i * PAGE, 1);
	for (size_t i = 0; i < 5; i++)
		check_write(i * PAGE, 8, 2);
	CHECK(!has_new_fault(trap));
}

static int hold_a_write(void)
{
	const int trap = OPEN_TRAPPED(.tune = await_receiver_for_ever);

	post_at(IBV_WR_RDMA_WRITE, 0, 8);
	await_fault(trap);
	AWAIT(trapped_workers() == 1);
	return trap;
}

TEST(deregistration_ends_a_fault)
{
	hold_a_write();
	CHECK_OK(ibv_dereg_mr(b.mr));
	await(a.send_cq, IBV_WC_REM_ACCESS_ERR);
	CHECK_EQ(trapped_workers(), 0);
}

TEST(reset_ends_a_fault)
{
	hold_a_write();
	reconnect();
	AWAIT(!trapped_workers());
	check_write(PAGE, 8, 1);
}

TEST(destruction_ends_a_fault)
{
	hold_a_write();
	CHECK_OK(ibv_destroy_qp(b.qp));
	AWAIT(!trapped_workers());
}

TEST(error_state_flushes_a_held_request)
{
	const int trap = OPEN_TRAPPED();

	post_simple(&b, IBV_WR_SEND, 0, 8);
	await_fault(trap);
	set_state(&b, IBV_QPS_ERR);
	check_flushed(b.send_cq, 0, 0);
}

#define WORKERS_OF_A_USER 64

static void hold_every_worker(void)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	OPEN_TRAPPED(.type = IBV_QPT_UD);
	CHECK_OK(setuid(NOBODY));
	b.mr = ibv_reg_mr(b.pd, b.memory, SIZE, ON_DEMAND);
	CHECK(b.mr);
	CHECK_OK(ibv_query_qp(b.qp, &attr, IBV_QP_CAP, &init));
	for (int i = 0; i < WORKERS_OF_A_USER + 10; i++) {
		b.qp = ibv_create_qp(b.pd, &init);
		CHECK(b.qp);
		advance(&b, IBV_QPS_RTS);
		post_simple(&b, IBV_WR_SEND, 0, 8);
	}
	raise(SIGSTOP);
}

TEST(one_user_cannot_take_all_workers)
{
	const pid_t child = fork();
	int status;

	if (!child)
		hold_every_worker();
	CHECK_EQ(waitpid(child, &status, WUNTRACED), child);
	CHECK(WIFSTOPPED(status));
	AWAIT(trapped_workers() >= WORKERS_OF_A_USER);

	OPEN_PAIR();
	page(&b, SIZE);
	check_write(0, SIZE, 1);
	CHECK_EQ(trapped_workers(), WORKERS_OF_A_USER);

	CHECK_OK(kill(child, SIGKILL));
	CHECK_EQ(waitpid(child, NULL, 0), child);
	AWAIT(!trapped_workers());
}
