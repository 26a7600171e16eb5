// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The QP's states: attributes, errors, flushing and starting again. */
#include <unistd.h>

#include "harness.h"

/* The kernel fails a's QP, and leaves an error on its send CQ. */
static void send_to_nobody(void)
{
	post_simple(&a, IBV_WR_SEND, 0, 8);
}

TEST(query_returns_what_was_set)
{
	struct ibv_qp_init_attr init;
	struct ibv_ah_attr path;
	struct ibv_qp_attr attr;

	OPEN_PAIR(.depth = 5);
	path = path_to_peer(&a);
	CHECK_OK(ibv_query_qp(a.qp, &attr,
			      IBV_QP_STATE | IBV_QP_AV | IBV_QP_CAP, &init));

	CHECK_EQ(attr.qp_state, IBV_QPS_RTS);
	CHECK_EQ(attr.dest_qp_num, b.qp->qp_num);
	CHECK_EQ(attr.path_mtu, a.mtu);
	CHECK_EQ(attr.qp_access_flags, REMOTE_ACCESS);
	CHECK_EQ(attr.max_rd_atomic, 4);
	CHECK_EQ(attr.max_dest_rd_atomic, 8);
	CHECK_EQ(attr.retry_cnt, 6);
	CHECK_EQ(attr.rnr_retry, 3);
	CHECK_EQ(attr.ah_attr.grh.traffic_class, TRAFFIC_CLASS);
	CHECK(!memcmp(&attr.ah_attr.grh.dgid, &path.grh.dgid,
		      sizeof(path.grh.dgid)));

	CHECK(!memcmp(&init.cap, &a.cap, sizeof(a.cap)));
	CHECK(init.qp_context == &a && init.send_cq == a.send_cq &&
	      init.recv_cq == a.recv_cq);
}

TEST(refused_transition_opens_nothing)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS };
	struct request request;

	OPEN_PAIR(.stays_reset = true);
	CHECK_EQ(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE), EINVAL);
	attr.qp_state = 256 + IBV_QPS_ERR;
	CHECK_EQ(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE), EINVAL);
	check_refused(&a, prepare(&request, &a, IBV_WR_SEND, 0, 8), EINVAL);
	CHECK_EQ(query_state(&a), IBV_QPS_RESET);
}

TEST(receives_in_the_error_state_flush_once_in_order)
{
	for (int type = IBV_QPT_RC; type <= IBV_QPT_UD; type++) {
		OPEN_PAIR(.type = type);
		receive(&a, 1, 0, 100);
		set_state(&a, IBV_QPS_ERR);
		for (uint64_t id = 2; id <= 10; id++)
			receive(&a, id, 0, 100);
		check_flushed(a.recv_cq, 1, 10);

		receive(&a, 11, 0, 100);
		check_flushed(a.recv_cq, 11, 11);
	}
}

TEST_BOTH(sends_in_the_error_state_flush_once_in_order)
{
	struct request request;

	for (int type = IBV_QPT_RC; type <= IBV_QPT_UD; type++) {
		OPEN_PAIR(.type = type);
		set_state(&a, IBV_QPS_ERR);
		prepare(&request, &a, IBV_WR_SEND, 0, 8)->send_flags = 0;
		for (uint64_t first = 0; first < 40; first += 10) {
			for (int i = 0; i < 10; i++, request.wr.wr_id++)
				post(&a, &request.wr);
			check_flushed(a.send_cq, first, first + 9);
		}
	}
}

TEST(receive_flushes_after_an_error_completion)
{
	OPEN_PAIR();
	send_to_nobody();
	await(a.send_cq, IBV_WC_RNR_RETRY_EXC_ERR);
	receive(&a, 1, 0, 100);
	check_flushed(a.recv_cq, 1, 1);
}

TEST(requests_flush_when_the_error_is_polled_after_them)
{
	struct request request;

	OPEN_PAIR();
	send_to_nobody();
	usleep(200000);
	receive(&a, 1, 0, 100);
	prepare(&request, &a, IBV_WR_SEND, 0, 8)->wr_id = 2;
	post(&a, &request.wr);

	await(a.send_cq, IBV_WC_RNR_RETRY_EXC_ERR);
	check_flushed(a.recv_cq, 1, 1);
	check_flushed(a.send_cq, 2, 2);
}

TEST(send_flushes_after_a_local_error_on_any_qp)
{
	struct request request;
	struct ibv_wc wc;

	for (int kind = 0; kind < 6; kind++) {
		OPEN_PAIR(.type = IBV_QPT_RC + kind / 2, .on_srq = kind % 2);
		prepare(&request, &a, IBV_WR_SEND, 0, 8);
		request.sge.lkey ^= 0xff;
		post(&a, &request.wr);
		usleep(50000);
		prepare(&request, &a, IBV_WR_SEND, 0, 8)->wr_id = 1;
		post(&a, &request.wr);

		/* Kernels differ in the status. */
		while (!ibv_poll_cq(a.send_cq, 1, &wc))
			usleep(1000);
		CHECK(wc.wr_id == 0 && wc.status != IBV_WC_SUCCESS);
		check_flushed(a.send_cq, 1, 1);
	}
}

TEST(receive_flushes_after_a_query_shows_the_error)
{
	struct request request;

	OPEN_PAIR();
	prepare(&request, &a, IBV_WR_RDMA_WRITE, 0, 8)->wr.rdma.rkey ^= 0xff;
	post(&a, &request.wr);
	while (query_state(&b) != IBV_QPS_ERR)
		usleep(1000);
	receive(&b, 1, 0, 100);
	check_flushed(b.recv_cq, 1, 1);
}

TEST(old_error_does_not_fail_the_next_connection)
{
	OPEN_PAIR();
	send_to_nobody();
	while (query_state(&a) != IBV_QPS_ERR)
		usleep(1000);
	reconnect();

	receive(&a, 1, 0, 100);
	/* On rove, the reset has taken it out of the CQ. */
	if (is_rxe(near_device()))
		await(a.send_cq, IBV_WC_RNR_RETRY_EXC_ERR);
	check_transfer(&a, 100);
	post_simple(&b, IBV_WR_SEND, 0, 8);
	CHECK_EQ(await(a.recv_cq, IBV_WC_SUCCESS).wr_id, 1);
}

static uint32_t next_psn(void)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	CHECK_OK(ibv_query_qp(a.qp, &attr, IBV_QP_SQ_PSN, &init));
	return attr.sq_psn;
}

TEST_BOTH(reset_discards_requests)
{
	struct request request;
	uint32_t psn;

	for (int type = IBV_QPT_RC; type <= IBV_QPT_UD; type++) {
		OPEN_PAIR(.type = type);
		check_transfer(&a, 100);
		drain(&a);
		for (int i = 0; i < 5; i++) {
			post_simple(&a, IBV_WR_SEND, 0, 8);
			receive(&b, 0, 0, 8);
		}
		set_state(&a, IBV_QPS_RESET);
		check_refused(&a, prepare(&request, &a, IBV_WR_SEND, 0, 8),
			      EINVAL);

		set_state(&b, IBV_QPS_RESET);
		advance(&a, IBV_QPS_RTS);
		advance(&b, IBV_QPS_RTS);
		psn = next_psn();
		check_transfer(&a, 100);
		drain(&a);
		CHECK_EQ(next_psn(), psn + 1);
	}
}

TEST_BOTH(drained_queue_holds_requests_until_rts)
{
	OPEN_PAIR();
	drain(&a);
	fill_pattern(a.memory, 100, 1);
	post_simple(&a, IBV_WR_RDMA_WRITE, 0, 100);
	check_quiet(a.send_cq);
	CHECK(is_zero(b.memory, 100));

	set_state(&a, IBV_QPS_RTS);
	await(a.send_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.memory, 100, 1));
}
