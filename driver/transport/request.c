// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Copies a send request out of the ring, and checks it. */
#include "requester.h"

/* A request's Q_Key with this bit stands for the QP's own. */
#define QKEY_OF_QP 0x80000000U

struct operation {
	u16 traits;
	u8 wc_opcode;
};

static const struct operation operations[] = {
	[IB_UVERBS_WR_SEND] = { ROVE_SEND, IB_UVERBS_WC_SEND },
	[IB_UVERBS_WR_SEND_WITH_IMM] = { ROVE_SEND | ROVE_IMMEDIATE,
					 IB_UVERBS_WC_SEND },
	[IB_UVERBS_WR_SEND_WITH_INV] = { ROVE_SEND | ROVE_INVALIDATE,
					 IB_UVERBS_WC_SEND },
	[IB_UVERBS_WR_RDMA_WRITE] = { ROVE_WRITE, IB_UVERBS_WC_RDMA_WRITE },
	[IB_UVERBS_WR_RDMA_WRITE_WITH_IMM] = { ROVE_WRITE | ROVE_IMMEDIATE,
					       IB_UVERBS_WC_RDMA_WRITE },
	[IB_UVERBS_WR_RDMA_READ] = { ROVE_READ, IB_UVERBS_WC_RDMA_READ },
	[IB_UVERBS_WR_ATOMIC_CMP_AND_SWP] = { ROVE_COMPARE_SWAP,
					      IB_UVERBS_WC_COMP_SWAP },
	[IB_UVERBS_WR_ATOMIC_FETCH_AND_ADD] = { ROVE_FETCH_ADD,
						IB_UVERBS_WC_FETCH_ADD },
	[IB_UVERBS_WR_BIND_MW] = { ROVE_BIND, IB_UVERBS_WC_BIND_MW },
	[IB_UVERBS_WR_LOCAL_INV] = { ROVE_LOCAL_INVALIDATE,
				     IB_UVERBS_WC_LOCAL_INV },
	[ROVE_WR_FLUSH] = { ROVE_FLUSH, ROVE_WC_FLUSH },
	[ROVE_WR_ATOMIC_WRITE] = { ROVE_ATOMIC_WRITE, ROVE_WC_ATOMIC_WRITE },
};

bool rove_can_request(enum rove_service service, u32 opcode)
{
	if (opcode >= ARRAY_SIZE(operations) || !operations[opcode].traits)
		return false;
	if (operations[opcode].traits & ROVE_LOCAL)
		return service != ROVE_UD;
	return rove_service_has(service, operations[opcode].traits | ROVE_ONLY);
}

static void load_target(const struct rove_transport *qp,
			const struct rove_send_wqe *wqe,
			struct rove_request *request)
{
	if (qp->service == ROVE_UD) {
		const u32 qkey = READ_ONCE(wqe->datagram.qkey);

		request->ah_index = READ_ONCE(wqe->datagram.ah_index);
		request->qp_number = READ_ONCE(wqe->datagram.qp_num) &
				     ROVE_24_BITS;
		request->qkey = qkey & QKEY_OF_QP ? qp->qkey : qkey;
	} else if (request->traits & ROVE_ATOMIC) {
		const u64 first = READ_ONCE(wqe->atomic.compare_or_add);
		const bool adds = request->traits & ROVE_FETCH_ADD;

		request->address = READ_ONCE(wqe->atomic.address);
		request->rkey = READ_ONCE(wqe->atomic.rkey);
		request->operand = adds ? first : READ_ONCE(wqe->atomic.swap);
		request->compare = adds ? 0 : first;
	} else {
		request->address = READ_ONCE(wqe->rdma.address);
		request->rkey = READ_ONCE(wqe->rdma.rkey);
	}
}

static enum rove_status refuse(struct rove_transport *qp,
			       enum rove_status status, const char *check)
{
	if (!rove_has_failed(qp))
		rove_host_blame(qp, check);
	return status;
}

static enum rove_status load_data(struct rove_transport *qp,
				  const struct rove_send_wqe *wqe,
				  struct rove_request *request)
{
	const u32 longest = qp->service == ROVE_UD ? ROVE_MAX_MTU :
						     ROVE_MAX_MESSAGE;
	const u32 num_sge = READ_ONCE(wqe->payload.num_sge);
	u32 length = READ_ONCE(wqe->payload.length);

	if (!(request->flags & ROVE_SEND_INLINE)) {
		if (num_sge > qp->requester.max_sge)
			return refuse(qp, ROVE_LOC_QP_OP_ERR,
				      "a request exceeds max_send_sge");
		request->num_sge = num_sge;
	} else if (request->traits & ROVE_FETCH) {
		return refuse(qp, ROVE_LOC_QP_OP_ERR,
			      "a READ or an atomic is inline");
	} else if (length > qp->requester.max_inline) {
		return refuse(qp, ROVE_LOC_LEN_ERR,
			      "a request exceeds max_inline_data");
	}

	if (length > longest)
		return refuse(qp, ROVE_LOC_LEN_ERR, "a message is too long");
	if (request->traits & ROVE_ATOMIC) {
		if (length < ROVE_ATOMIC_SIZE)
			return refuse(qp, ROVE_LOC_LEN_ERR,
				      "an atomic's buffer is too short");
		length = ROVE_ATOMIC_SIZE;
	}
	request->length = length;
	return ROVE_SUCCESS;
}

static enum rove_status load_without_data(struct rove_transport *qp,
					  const struct rove_send_wqe *wqe,
					  struct rove_request *request)
{
	const char *check = request->traits & ROVE_PLACEMENT ?
				    rove_load_placement(wqe, request) :
				    NULL;

	return check ? refuse(qp, ROVE_LOC_QP_OP_ERR, check) : ROVE_SUCCESS;
}

static enum rove_status load(struct rove_transport *qp,
			     const struct rove_send_wqe *wqe,
			     struct rove_request *request)
{
	const u32 opcode = READ_ONCE(wqe->opcode);

	if (!rove_can_request(qp->service, opcode))
		return refuse(qp, ROVE_LOC_QP_OP_ERR,
			      "the QP lacks that opcode");

	request->traits = operations[opcode].traits;
	request->wc_opcode = operations[opcode].wc_opcode;
	request->flags = READ_ONCE(wqe->flags) |
			 (qp->requester.signals_all ? ROVE_SEND_SIGNALED : 0);
	request->immediate = READ_ONCE(wqe->immediate);
	if (unlikely(qp->service == ROVE_XRC))
		request->srq_number = READ_ONCE(wqe->xrc.srq_number) &
				      ROVE_24_BITS;
	if (request->traits & (ROVE_LOCAL | ROVE_PLACEMENT))
		return load_without_data(qp, wqe, request);
	load_target(qp, wqe, request);
	return load_data(qp, wqe, request);
}

void rove_load_request(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;
	const u32 index = requester->loaded++;
	struct rove_request *request = rove_request_at(requester, index);
	const struct rove_send_wqe *wqe =
		rove_ring_slot(&requester->ring, index);

	*request = (struct rove_request){ .wr_id = READ_ONCE(wqe->wr_id),
					  .first_psn = requester->unassigned };
	request->status = load(qp, wqe, request);
	if (!(request->traits & ROVE_LOCAL))
		request->packets =
			rove_packets_for(request->length, qp->mtu_shift);
	requester->unassigned += request->packets;
}

static bool bind(struct rove_transport *qp, u32 index)
{
	const struct rove_send_wqe *wqe =
		rove_ring_slot(&qp->requester.ring, index);
	const struct rove_bind_target target = {
		.address = READ_ONCE(wqe->bind.address),
		.length = READ_ONCE(wqe->bind.length),
		.mr_lkey = READ_ONCE(wqe->bind.mr_lkey),
		.old_rkey = READ_ONCE(wqe->bind.old_rkey),
		.new_rkey = READ_ONCE(wqe->bind.new_rkey),
		.access = READ_ONCE(wqe->bind.access),
	};

	return rove_host_bind(qp, &target);
}

static bool change_key(struct rove_transport *qp, u32 index)
{
	const struct rove_request *request =
		rove_request_at(&qp->requester, index);

	if (request->traits & ROVE_BIND)
		return bind(qp, index);
	return rove_host_invalidate(qp, ROVE_REQUESTER,
				    request->invalidate_key);
}

/* Once done it has no traits, and is passed over if the queue is sent again. */
void rove_run_locally(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;
	const u32 index = requester->sending;
	struct rove_request *request = rove_request_at(requester, index);

	if (request->traits && !change_key(qp, index))
		request->status = ROVE_MW_BIND_ERR;
	request->traits = 0;

	/* Not rove_retire(), which would flush it if the QP has just failed. */
	if (index == requester->ring.index)
		rove_finish_oldest(qp);
	else if (!request->status)
		requester->sending++;
}
