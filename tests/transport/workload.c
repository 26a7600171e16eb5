// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Each job has memory of its own at both nodes, at the same address. A program
 * wipes what it has checked or sent, so a byte that moves a second time, or too
 * late, is still there at the end.
 */
#include "simulate.h"

#define MOST_JOBS 40
/* The first words of memory are the targets of all atomics. */
#define WORDS_SIZE 16

struct job {
	u32 opcode;
	u32 flags;
	u32 address;
	u32 length;
	/* Where the data comes from, if that is the READ before this job. */
	u32 source;
	u32 srq;
	u64 operand;
	u64 original;
	bool feeds_next;
	bool has_changed_window;
};

/* The jobs of one node, and what has become of them. */
struct flow {
	struct job jobs[MOST_JOBS];
	u32 count;
	u32 posted;
	u32 completed;
	u32 receives_posted;
	u32 received;
	u32 deliveries;
	u64 word;
	bool has_failed;
};

static struct flow flows[2];
static enum rove_service service;
static enum mishap mishap;
/* The job of node 0 that meets the mishap. */
static u32 victim;
/* Without ACKs any message can land in any buffer, so those are apart. */
static u32 buffers, buffer_size;

static bool is_write(const struct job *job)
{
	return job->opcode == IB_UVERBS_WR_RDMA_WRITE ||
	       job->opcode == IB_UVERBS_WR_RDMA_WRITE_WITH_IMM;
}

static bool is_atomic(const struct job *job)
{
	return job->opcode == IB_UVERBS_WR_ATOMIC_CMP_AND_SWP ||
	       job->opcode == IB_UVERBS_WR_ATOMIC_FETCH_AND_ADD;
}

static bool is_placement(const struct job *job)
{
	return job->opcode == ROVE_WR_FLUSH ||
	       job->opcode == ROVE_WR_ATOMIC_WRITE;
}

static bool is_read(const struct job *job)
{
	return job->opcode == IB_UVERBS_WR_RDMA_READ;
}

static bool is_local(const struct job *job)
{
	return job->opcode == IB_UVERBS_WR_BIND_MW ||
	       job->opcode == IB_UVERBS_WR_LOCAL_INV;
}

static bool changes_window(const struct job *job)
{
	return is_local(job) || job->opcode == IB_UVERBS_WR_SEND_WITH_INV;
}

static bool takes_receive(const struct job *job)
{
	return !is_read(job) && !is_atomic(job) && !is_local(job) &&
	       !is_placement(job) && job->opcode != IB_UVERBS_WR_RDMA_WRITE;
}

static bool strikes(const struct flow *flow, u32 id, enum mishap which)
{
	return mishap == which && flow == flows && id == victim;
}

static u32 draw_opcode(void)
{
	if (rove_is_reliable(service) && !below(7))
		return below(2) ? ROVE_WR_FLUSH : ROVE_WR_ATOMIC_WRITE;
	if (rove_is_reliable(service))
		return below(IB_UVERBS_WR_SEND_WITH_INV + 1);
	if (service == ROVE_UC && !below(5))
		return IB_UVERBS_WR_BIND_MW;
	/* The immediate tells the receiver which job it is. */
	if (service == ROVE_UC && below(2))
		return IB_UVERBS_WR_RDMA_WRITE_WITH_IMM;
	return IB_UVERBS_WR_SEND_WITH_IMM;
}

static u32 draw_length(u32 mtu)
{
	if (service == ROVE_UD)
		return below(mtu + 1);
	/* More than a burst, or than the window. */
	if (mtu == 256 && !below(25))
		return (1 + below(3)) * ROVE_BURST * mtu + below(3) - 1;
	return below(2) ? below(70) : (1 + below(4)) * mtu + below(3) - 1;
}

static void plan_atomic(struct flow *flow, struct job *job)
{
	job->length = ROVE_ATOMIC_SIZE;
	job->original = flow->word;
	job->operand = (u64)below(~0U) << below(32);
	if (job->opcode == IB_UVERBS_WR_ATOMIC_FETCH_AND_ADD)
		flow->word += job->operand;
	else if (job->operand % 3)
		flow->word = job->operand;
}

/* An ATOMIC WRITE that came twice or out of turn would upset the atomics. */
static void plan_placement(struct flow *flow, struct job *job)
{
	job->length = 0;
	job->operand = (u64)below(~0U) << below(32);
	if (job->opcode == ROVE_WR_ATOMIC_WRITE)
		flow->word = job->operand;
}

static void plan_job(struct flow *flow, u32 id, u32 mtu)
{
	struct job *job = &flow->jobs[id];

	job->opcode = draw_opcode();
	job->length = draw_length(mtu);
	job->srq = service == ROVE_XRC ? below(SRQS) : 0;
	job->flags = below(3) || id + 1 == flow->count ? ROVE_SEND_SIGNALED : 0;

	if (mishap && flow == flows && id == victim) {
		job->length += 2;
		if (mishap == BAD_RKEY)
			job->opcode = is_read(job) || is_placement(job) ?
					      job->opcode :
					      IB_UVERBS_WR_RDMA_WRITE;
		else if (mishap == BAD_SRQ)
			job->opcode = is_local(job) || is_atomic(job) ?
					      IB_UVERBS_WR_SEND :
					      job->opcode;
		else if (mishap != BAD_LKEY || is_atomic(job) ||
			 is_local(job) || is_placement(job))
			job->opcode = IB_UVERBS_WR_SEND;
	} else if (is_local(job)) {
		job->length = 0;
		if (job->opcode == IB_UVERBS_WR_BIND_MW && below(2))
			job->flags |= ROVE_SEND_UNORDERED;
	} else if (is_placement(job)) {
		plan_placement(flow, job);
	} else if (is_atomic(job)) {
		plan_atomic(flow, job);
	} else if (!is_read(job) && id && is_read(job - 1) && below(2)) {
		job[-1].feeds_next = true;
		job->length = job[-1].length;
		job->flags |= ROVE_SEND_FENCE;
	} else if (!is_read(job) && job->length <= MAX_INLINE && below(2)) {
		job->flags |= ROVE_SEND_INLINE;
	}
}

u32 plan_workload(const struct settings *settings, enum mishap planned)
{
	u32 size = WORDS_SIZE;

	service = settings->service;
	mishap = planned;
	buffer_size = 0;
	flows[0] = (struct flow){ .count = 1 + below(MOST_JOBS) };
	flows[1] = (struct flow){ .count = mishap ? 0 : below(MOST_JOBS) };
	victim = below(flows[0].count);

	for (struct flow *flow = flows; flow < flows + 2; flow++) {
		for (u32 id = 0; id < flow->count; id++) {
			struct job *job = &flow->jobs[id];

			plan_job(flow, id, 1U << settings->mtu_shift);
			job->address = size;
			job->source = job->flags & ROVE_SEND_FENCE ?
					      job[-1].address :
					      size;
			size += job->length + 1;
			buffer_size = max_t(u32, buffer_size,
					    ROVE_GRH_SIZE + job->length);
		}
	}
	buffers = size;
	return size + (rove_is_reliable(service) ? 0 : MOST_JOBS * buffer_size);
}

static u8 pattern_at(u32 address)
{
	return 1 + (address * 7 + address / 251) % 255;
}

static void check_data(const u8 *bytes, const struct job *job)
{
	for (u32 i = 0; i < job->length; i++)
		REQUIRE(bytes[i] == pattern_at(job->source + i));
}

void fill_memory(void)
{
	for (u32 n = 0; n < 2; n++) {
		for (u32 id = 0; id < flows[n].count; id++) {
			const struct job *job = &flows[n].jobs[id];
			u8 *memory = nodes[n ^ is_read(job)].memory;

			if (is_atomic(job) || job->source != job->address)
				continue;
			for (u32 i = 0; i < job->length; i++)
				memory[job->address + i] =
					pattern_at(job->address + i);
		}
	}
}

/* In pieces of any size, empty ones too. */
static void scatter(struct rove_payload *payload, struct ib_uverbs_sge *list,
		    u32 address, u32 length, u32 key)
{
	*payload = (struct rove_payload){ .length = length,
					  .num_sge = 1 + below(MAX_SGE) };
	for (u32 i = 0; i < payload->num_sge; i++) {
		const u32 piece = i + 1 < payload->num_sge ? below(length + 1) :
							     length;

		list[i] = (struct ib_uverbs_sge){ address, piece, key };
		address += piece;
		length -= piece;
	}
}

/* A range may be empty or many MTUs long. For a region, any range will do. */
static struct rove_flush_target draw_flush(const struct job *job, u32 rkey)
{
	const bool is_whole = below(2);

	return (struct rove_flush_target){
		.length = is_whole ? below(~0U) : below(job->address),
		.rkey = rkey,
		.placement = ROVE_PLACE_GLOBAL,
		.selectivity = is_whole ? ROVE_SELECT_REGION :
					  ROVE_SELECT_RANGE,
	};
}

static void write_send(struct node *node, struct rove_send_wqe *wqe, u32 id)
{
	const struct flow *flow = &flows[node - nodes];
	const struct job *job = &flow->jobs[id];
	/* A wrong one is right for the other SRQ. */
	const u32 rkey =
		KEY_OF(KEY_FULL, job->srq ^ strikes(flow, id, BAD_RKEY));

	*wqe = (struct rove_send_wqe){ .wr_id = id,
				       .opcode = job->opcode,
				       .flags = job->flags,
				       .immediate = id };
	wqe->xrc.srq_number = strikes(flow, id, BAD_SRQ) ? SRQS : job->srq;
	if (service == ROVE_UD) {
		wqe->datagram.ah_index = AH_INDEX;
		wqe->datagram.qkey = QKEY;
	} else if (job->opcode == IB_UVERBS_WR_BIND_MW) {
		wqe->bind.new_rkey = id;
	} else if (job->opcode == IB_UVERBS_WR_ATOMIC_FETCH_AND_ADD) {
		wqe->atomic =
			(struct rove_atomic_target){ 0, job->operand, 0, rkey };
	} else if (is_atomic(job)) {
		wqe->atomic = (struct rove_atomic_target){
			0, job->original + !(job->operand % 3), job->operand,
			rkey
		};
	} else if (job->opcode == ROVE_WR_FLUSH) {
		wqe->flush = draw_flush(job, rkey);
	} else {
		wqe->rdma.address = is_placement(job) ? 0 : job->address;
		wqe->rdma.rkey = rkey;
	}

	scatter(&wqe->payload, wqe->data, job->source, job->length,
		strikes(flow, id, BAD_LKEY) ? 0 : KEY_FULL);
	if (job->flags & ROVE_SEND_INLINE)
		memcpy(wqe->data, node->memory + job->source, job->length);
	if (job->opcode == ROVE_WR_ATOMIC_WRITE)
		memcpy(wqe->data, &job->operand, sizeof(job->operand));
}

bool post_sends(struct node *node)
{
	struct flow *flow = &flows[node - nodes];
	struct rove_ring *ring = &node->sends;
	u32 batch = 1 + below(8);

	while (batch-- && flow->posted < flow->count &&
	       !rove_ring_is_full(ring)) {
		if (strikes(flow, flow->posted, PEER_VANISHES)) {
			link.is_cut = true;
			direct = false;
		}
		write_send(node, rove_ring_slot(ring, ring->index),
			   flow->posted++);
		rove_ring_produce(ring, 1);
	}
	ring_doorbell(node);
	return flow->posted < flow->count;
}

bool post_receives(struct node *node)
{
	struct flow *flow = &flows[node->peer - nodes];
	u32 batch = 1 + below(8);

	for (; batch && flow->receives_posted < flow->count;
	     flow->receives_posted++) {
		const u32 id = flow->receives_posted;
		const struct job *job = &flow->jobs[id];
		struct rove_ring *ring = &node->receives[job->srq];
		struct rove_recv_wqe *wqe = rove_ring_slot(ring, ring->index);

		if (rove_ring_is_full(ring))
			break;
		if (!takes_receive(job))
			continue;
		wqe->wr_id = id;
		if (!rove_is_reliable(service))
			scatter(&wqe->payload, wqe->data,
				buffers + id * buffer_size, buffer_size,
				KEY_FULL);
		else
			scatter(&wqe->payload, wqe->data, job->address,
				job->length - strikes(flow, id, SHORT_RECEIVE),
				KEY_OF(strikes(flow, id, BAD_RECEIVE_KEY) ?
					       KEY_READ_ONLY :
					       KEY_FULL,
				       job->srq));
		rove_ring_produce(ring, 1);
		batch--;
	}
	if (node->receives[0].shared->flags & ROVE_RING_FAILED)
		wake(node, ROVE_RESPONDER);
	/* Nothing takes from an SRQ once its only QP is idle for good. */
	return flow->receives_posted < flow->count && !flow->has_failed &&
	       (rove_is_reliable(service) || flow->completed < flow->count);
}

/* Once, and only when no earlier job can need the window. */
bool on_window(struct node *node, enum rove_side side, u32 key)
{
	const struct rove_responder *responder = &node->qp.responder;
	const struct node *sender = side == ROVE_REQUESTER ? node : node->peer;
	struct job *job = &flows[sender - nodes].jobs[key];

	REQUIRE(changes_window(job) && !job->has_changed_window);
	job->has_changed_window = true;
	if (side == ROVE_REQUESTER)
		REQUIRE(node->qp.requester.ring.index == key ||
			job->flags & ROVE_SEND_UNORDERED);
	else
		for (u32 i = 0; i <= responder->answer_mask; i++)
			REQUIRE(!responder->answers[i].never_finished);
	return true;
}

/* The program knows that the job has succeeded, and uses its memory again. */
static void reuse_memory(struct node *node, const struct job *job)
{
	u8 *ours = node->memory + job->address;
	u8 *theirs = node->peer->memory + job->address;

	REQUIRE(job->has_changed_window == changes_window(job));
	if (is_atomic(job)) {
		REQUIRE(!memcmp(ours, &job->original, ROVE_ATOMIC_SIZE));
	} else if (is_read(job)) {
		check_data(ours, job);
		memset(theirs, 0, job->length);
	} else if (job->opcode == IB_UVERBS_WR_RDMA_WRITE) {
		check_data(theirs, job);
		memset(theirs, 0, job->length);
	}
	if (!job->feeds_next)
		memset(node->memory + job->source, 0, job->length);
}

static void check_failure(u32 id, u32 status)
{
	static const u8 statuses[MISHAP_COUNT] = {
		[BAD_LKEY] = ROVE_LOC_PROT_ERR,
		[BAD_RKEY] = ROVE_REM_ACCESS_ERR,
		[SHORT_RECEIVE] = ROVE_REM_INV_REQ_ERR,
		[BAD_RECEIVE_KEY] = ROVE_REM_OP_ERR,
		[PEER_VANISHES] = ROVE_RETRY_EXC_ERR,
		[BAD_SRQ] = ROVE_REM_INV_REQ_ERR,
	};
	/* A peer that has failed repeats neither its NAK nor an answer. */
	const bool may_be_silent =
		link.is_cut ||
		(nodes[1].qp.failed && (!link_is_sound() || link.misses));

	REQUIRE(mishap && id <= victim);
	if (status != ROVE_RETRY_EXC_ERR || !may_be_silent)
		REQUIRE(id == victim && status == statuses[mishap]);
}

static void check_send(struct node *node, const struct ib_uverbs_wc *wc)
{
	struct flow *flow = &flows[node - nodes];

	REQUIRE(wc->wr_id >= flow->completed && wc->wr_id < flow->posted);
	if (flow->has_failed) {
		REQUIRE(wc->wr_id == flow->completed++);
		REQUIRE(wc->status == ROVE_WR_FLUSH_ERR);
		REQUIRE(!is_local(&flow->jobs[wc->wr_id]) ||
			flow->jobs[wc->wr_id].flags & ROVE_SEND_UNORDERED ||
			!flow->jobs[wc->wr_id].has_changed_window);
		return;
	}

	while (flow->completed < wc->wr_id) {
		REQUIRE(!(flow->jobs[flow->completed].flags &
			  ROVE_SEND_SIGNALED));
		reuse_memory(node, &flow->jobs[flow->completed++]);
	}
	flow->has_failed = wc->status;
	if (wc->status) {
		check_failure(flow->completed++, wc->status);
	} else {
		REQUIRE(flow->jobs[wc->wr_id].flags & ROVE_SEND_SIGNALED);
		reuse_memory(node, &flow->jobs[flow->completed++]);
	}
}

static void check_reliable_receive(struct node *node, struct flow *flow,
				   const struct ib_uverbs_wc *wc)
{
	const struct job *job = &flow->jobs[wc->wr_id];
	const bool has_immediate = job->opcode != IB_UVERBS_WR_SEND &&
				   !changes_window(job);

	REQUIRE(node->qp.responder.srq_number == job->srq);
	if (strikes(flow, wc->wr_id, SHORT_RECEIVE)) {
		REQUIRE(wc->status == ROVE_LOC_LEN_ERR);
	} else if (strikes(flow, wc->wr_id, BAD_RECEIVE_KEY)) {
		REQUIRE(wc->status == ROVE_LOC_PROT_ERR);
	} else if (wc->status) {
		REQUIRE(wc->status == ROVE_WR_FLUSH_ERR && node->qp.failed);
	} else {
		REQUIRE(wc->byte_len == job->length);
		REQUIRE(wc->opcode == ROVE_WC_RECV + (u32)is_write(job));
		REQUIRE(!!(wc->wc_flags & ROVE_WC_WITH_IMMEDIATE) ==
			has_immediate);
		REQUIRE(!!(wc->wc_flags & ROVE_WC_WITH_INVALIDATE) ==
			changes_window(job));
		REQUIRE(!wc->wc_flags || wc->ex.imm_data == wc->wr_id);
		check_data(node->memory + job->address, job);
		memset(node->memory + job->address, 0, job->length);
	}
}

/* Whatever arrives must be whole, and on a sound link in order. */
static void check_unreliable_receive(struct node *node, struct flow *flow,
				     const struct ib_uverbs_wc *wc)
{
	const u32 grh = service == ROVE_UD ? ROVE_GRH_SIZE : 0;
	const u32 id = wc->ex.imm_data;
	const struct job *job;

	REQUIRE(!wc->status && id < flow->posted);
	job = &flow->jobs[id];
	REQUIRE(wc->byte_len == grh + job->length);
	check_data(node->memory +
			   (is_write(job) ?
				    job->address :
				    buffers + wc->wr_id * buffer_size + grh),
		   job);
	REQUIRE(link.duplication || link.reordering || id >= wc->wr_id);
}

bool on_completion(struct node *node, enum rove_side side,
		   const struct ib_uverbs_wc *wc)
{
	struct flow *flow = &flows[node->peer - nodes];

	if (side == ROVE_REQUESTER) {
		check_send(node, wc);
		return true;
	}

	while (flow->received < flow->count &&
	       !takes_receive(&flow->jobs[flow->received]))
		flow->received++;
	REQUIRE(wc->wr_id == flow->received++);
	flow->deliveries++;
	if (rove_is_reliable(service))
		check_reliable_receive(node, flow, wc);
	else
		check_unreliable_receive(node, flow, wc);
	return true;
}

static void check_flow(struct node *node, const struct flow *flow)
{
	const struct node *peer = node->peer;
	u32 messages = 0;

	REQUIRE(flow->completed == flow->count);
	REQUIRE(flow->has_failed == (mishap && flow == flows));
	if (mishap)
		return;

	for (u32 id = 0; id < flow->count; id++)
		messages += takes_receive(&flow->jobs[id]);
	if (!rove_is_reliable(service)) {
		/* On a sound link, a message goes missing for one reason. */
		REQUIRE(!link_is_sound() ||
			flow->deliveries +
					peer->counters[ROVE_DROP_NO_RECEIVE] ==
				messages);
		return;
	}

	REQUIRE(flow->deliveries == messages);
	REQUIRE(!memcmp(peer->memory, &flow->word, sizeof(flow->word)));
	for (u32 i = WORDS_SIZE; i < peer->memory_size; i++)
		REQUIRE(!peer->memory[i]);
}

void check_outcome(void)
{
	check_flow(&nodes[0], &flows[0]);
	check_flow(&nodes[1], &flows[1]);
}
