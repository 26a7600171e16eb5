// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The headers of XRC, FLUSH and ATOMIC WRITE, byte by byte. */
#include "harness.h"
#include "raw-peer.h"

#define NAK_ACCESS 0x62

static void append_reth(struct raw_packet *packet, size_t offset,
			uint32_t length)
{
	raw_append(packet, (uintptr_t)a.memory + offset, 8);
	raw_append(packet, a.mr->rkey, 4);
	raw_append(packet, length, 4);
}

static struct raw_packet for_srq(uint8_t opcode, uint32_t psn, uint32_t number)
{
	struct raw_packet packet = raw_packet(XRC + opcode, psn);

	raw_append(&packet, number, 4);
	return packet;
}

/* One with nothing after its AETH. */
static void check_answer(const struct raw_packet *request, uint8_t opcode,
			 uint32_t psn, uint8_t syndrome)
{
	struct raw_packet answer;

	raw_send(request);
	answer = raw_expect(opcode, psn);
	CHECK_EQ(answer.size, BTH_SIZE + 4);
	CHECK_EQ(raw_field(&answer, BTH_SIZE, 1), syndrome);
}

static void reopen(void)
{
	set_state(&a, IBV_QPS_RESET);
	advance(&a, IBV_QPS_RTS);
}

TEST(xrc_requests_name_their_srq_in_every_packet)
{
	struct raw_packet packet;
	struct request request;

	open_raw_peer(IBV_QPT_XRC_SEND);
	prepare(&request, &a, IBV_WR_RDMA_WRITE, 0, 300)
		->qp_type.xrc.remote_srqn = 0xabcdef;
	post(&a, &request.wr);
	packet = raw_expect(XRC + WRITE_FIRST, RAW_PSN);
	CHECK_EQ(raw_field(&packet, BTH_SIZE, 4), 0xabcdef);
	CHECK_EQ(raw_field(&packet, BTH_SIZE + 4, 8), (uintptr_t)a.memory);
	CHECK_EQ(packet.size, BTH_SIZE + 4 + 16 + 256);
	packet = raw_expect(XRC + WRITE_LAST, RAW_PSN + 1);
	CHECK_EQ(raw_field(&packet, BTH_SIZE, 4), 0xabcdef);
	CHECK_EQ(packet.size, BTH_SIZE + 4 + 44);

	packet = for_srq(WRITE_ONLY, RAW_PSN, a.srq_number);
	append_reth(&packet, 0, 4);
	raw_append(&packet, 0x726f7665, 4);
	check_answer(&packet, XRC + ACK, RAW_PSN, NO_CREDITS);
	CHECK(!memcmp(a.memory, "rove", 4));

	packet.bytes[0] = WRITE_ONLY;
	raw_send(&packet);
	await_counter("spare0", "drop_wrong_service", 1);
}

TEST(message_cannot_change_its_srq)
{
	struct raw_packet packet;

	open_raw_peer(IBV_QPT_XRC_SEND);
	receive(&a, 1, 0, 1000);
	packet = for_srq(SEND_FIRST, RAW_PSN, a.srq_number);
	packet.size += 256;
	check_answer(&packet, XRC + ACK, RAW_PSN, NO_CREDITS);

	create_xrc_srq(&a);
	packet = for_srq(SEND_LAST, RAW_PSN + 1, a.srq_number);
	packet.size += 4;
	check_answer(&packet, XRC + ACK, RAW_PSN + 1, NAK_INVALID);
	CHECK_EQ(await(a.recv_cq, IBV_WC_WR_FLUSH_ERR).wr_id, 1);
}

static struct raw_packet flush(uint32_t kind)
{
	struct raw_packet packet = raw_packet(FLUSH, RAW_PSN);

	raw_append(&packet, kind, 4);
	append_reth(&packet, 0, 100000);
	return packet;
}

TEST(flush_takes_one_psn_and_is_answered_again)
{
	static const struct {
		uint32_t kind;
		uint8_t syndrome;
	} refused[] = { { 0x00, NAK_INVALID },
			{ 0x05, NAK_INVALID },
			{ 0x21, NAK_INVALID },
			{ 0x02, NAK_ACCESS } };
	struct raw_packet packet;

	open_raw_peer(IBV_QPT_RC);
	packet = flush(0x01);
	check_answer(&packet, READ_ONLY, RAW_PSN, NO_CREDITS);
	check_answer(&packet, READ_ONLY, RAW_PSN, NO_CREDITS);
	packet.bytes[11]++;
	check_answer(&packet, READ_ONLY, RAW_PSN + 1, NO_CREDITS);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		reopen();
		packet = flush(refused[i].kind);
		check_answer(&packet, ACK, RAW_PSN, refused[i].syndrome);
	}
}

TEST(later_ack_stands_for_the_answer_to_an_atomic_write)
{
	struct raw_packet ack;

	open_raw_peer(IBV_QPT_RC);
	post_simple(&a, IBV_WR_ATOMIC_WRITE, 0, 8);
	post_simple(&a, IBV_WR_RDMA_WRITE, 0, 8);
	CHECK_EQ(raw_expect(ATOMIC_WRITE, RAW_PSN).size, BTH_SIZE + 16 + 8);
	raw_expect(WRITE_ONLY, RAW_PSN + 1);
	ack = raw_packet(ACK, RAW_PSN + 1);
	raw_append(&ack, NO_CREDITS << 24, 4);
	raw_send(&ack);
	CHECK_EQ(await(a.send_cq, IBV_WC_SUCCESS).opcode, IBV_WC_ATOMIC_WRITE);
	CHECK_EQ(await(a.send_cq, IBV_WC_SUCCESS).opcode, IBV_WC_RDMA_WRITE);
}

static struct raw_packet atomic_write(size_t offset, uint32_t length)
{
	struct raw_packet packet = raw_packet(ATOMIC_WRITE, RAW_PSN);

	append_reth(&packet, offset, length);
	raw_append(&packet, 0x3132333435363738, 8);
	return packet;
}

TEST(atomic_write_is_done_once_and_only_on_a_word)
{
	struct raw_packet packet;

	open_raw_peer(IBV_QPT_RC);
	packet = atomic_write(0, 8);
	check_answer(&packet, READ_ONLY, RAW_PSN, NO_CREDITS);
	CHECK(!memcmp(a.memory, "12345678", 8));
	memset(a.memory, 0, 8);
	check_answer(&packet, READ_ONLY, RAW_PSN, NO_CREDITS);

	reopen();
	packet = atomic_write(4, 8);
	check_answer(&packet, ACK, RAW_PSN, NAK_INVALID);
	reopen();
	packet = atomic_write(0, 16);
	check_answer(&packet, ACK, RAW_PSN, NAK_INVALID);
	CHECK(is_zero(a.memory, 16));
}
