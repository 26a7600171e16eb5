// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* ibv_poll_cq(), and ibv_start_poll() with its companions. */
#include <string.h>

#include "cq.h"
#include "kernel-abi/entries.h"
#include "qp.h"

#define SAME_PLACE(field) \
	(offsetof(struct ibv_wc, field) == offsetof(struct ib_uverbs_wc, field))

_Static_assert(sizeof(struct ibv_wc) == sizeof(struct ib_uverbs_wc) &&
		       SAME_PLACE(qp_num) && SAME_PLACE(wc_flags) &&
		       SAME_PLACE(dlid_path_bits),
	       "a completion can be copied whole");

/* Needs no lock; grow() in cq.c relies on the order of these loads. */
static inline bool is_empty(const struct rove_cq *cq)
{
	const struct rove_shared_ring *shared = load_acquire(&cq->ring.shared);
	const uint32_t index = load_acquire(&cq->ring.index);

	return load_acquire(&shared->producer) == index;
}

/* The QP may have gone, and the doorbell is then just refused. */
static int __cold end_patience(struct rove_cq *cq, int result)
{
	const uint32_t qp_num =
		__atomic_exchange_n(&cq->patient_qp, 0, __ATOMIC_SEQ_CST);

	if (qp_num)
		rove_ring_number(cq->ibv.context, qp_num);
	return result;
}

static inline int find_nothing(struct rove_cq *cq, int result)
{
	return unlikely(READ_ONCE(cq->patient_qp)) ? end_patience(cq, result) :
						     result;
}

static inline unsigned int verbs_flags(unsigned int flags)
{
	if (flags & ROVE_WC_WITH_INVALIDATE)
		return (flags & ~ROVE_WC_WITH_INVALIDATE) | IBV_WC_WITH_INV;
	return flags;
}

static int __cold finish_unusual(struct rove_cq *cq, int count,
				 struct ibv_wc *wc)
{
	for (int i = 0; i < count; i++) {
		wc[i].wc_flags = verbs_flags(wc[i].wc_flags);
		if (wc[i].status != IBV_WC_SUCCESS)
			rove_suspect_qp(cq->ibv.context, wc[i].qp_num);
	}
	return count;
}

static inline void consume_and_unlock(struct rove_cq *cq,
				      struct rove_shared_ring *shared,
				      uint32_t index)
{
	WRITE_ONCE(cq->ring.index, index);
	store_release(&shared->consumer, index);
	rove_unlock(&cq->lock);
}

static inline bool is_unusual(uint32_t status, uint32_t flags)
{
	return status | (flags & ROVE_WC_WITH_INVALIDATE);
}

static int __noinline take_several(struct rove_cq *cq, int count,
				   struct ibv_wc *wc)
{
	const struct rove_ring ring = cq->ring;
	const uint32_t ready =
		(load_acquire(&ring.shared->producer) - ring.index) & ring.mask;
	const uint32_t last_offset = ring.mask * ring.slot_size;
	size_t offset = (size_t)ring.index * ring.slot_size;
	uint32_t statuses = 0, flags = 0;

	if (count < 0)
		count = 0;
	if ((uint32_t)count > ready)
		count = (int)ready;

	for (struct ibv_wc *to = wc; to != wc + count; to++) {
		const struct ib_uverbs_wc *entry =
			(void *)(ring.shared->slots + offset);

		statuses |= entry->status;
		flags |= entry->wc_flags;
		memcpy(to, entry, sizeof(*to));
		offset = (offset + ring.slot_size) & last_offset;
	}
	consume_and_unlock(cq, ring.shared,
			   (ring.index + (uint32_t)count) & ring.mask);

	if (unlikely(is_unusual(statuses, flags)))
		return finish_unusual(cq, count, wc);
	return count;
}

/* A program that keeps up finds one entry at a time, and is spared the loop. */
static inline int take_and_unlock(struct rove_cq *cq, int count,
				  struct ibv_wc *wc)
{
	const struct rove_ring *ring = &cq->ring;
	struct rove_shared_ring *shared = ring->shared;
	const struct ib_uverbs_wc *entry = rove_ring_slot(ring, ring->index);
	const uint32_t next = rove_ring_next(ring, ring->index);

	if (load_acquire(&shared->producer) != next || count <= 0)
		return take_several(cq, count, wc);

	memcpy(wc, entry, sizeof(*wc));
	consume_and_unlock(cq, shared, next);
	if (unlikely(is_unusual(wc->status, wc->wc_flags)))
		return finish_unusual(cq, 1, wc);
	return 1;
}

/* Apart, so that the usual path makes no call and saves no registers. */
static int __cold poll_contended(struct rove_cq *cq, int count,
				 struct ibv_wc *wc)
{
	rove_lock_contended(&cq->lock);
	return take_several(cq, count, wc);
}

int rove_poll_cq(struct ibv_cq *ibv, int count, struct ibv_wc *wc)
{
	struct rove_cq *cq = to_rove_cq(ibv);

	if (is_empty(cq))
		return find_nothing(cq, 0);
	if (unlikely(!rove_trylock(&cq->lock)))
		return poll_contended(cq, count, wc);
	return take_and_unlock(cq, count, wc);
}

static inline struct rove_cq *from_ex(struct ibv_cq_ex *ex)
{
	return container_of(ex, struct rove_cq, ex);
}

static int __cold report_failure(struct rove_cq *cq)
{
	rove_suspect_qp(cq->ibv.context, cq->current->qp_num);
	return 0;
}

/* The entries stay ours until end_poll() hands them all back. */
static inline int step(struct rove_cq *cq, bool is_first)
{
	struct rove_ring *ring = &cq->ring;
	const uint32_t index = ring->index;
	const struct ib_uverbs_wc *entry = rove_ring_slot(ring, index);

	if (load_acquire(&ring->shared->producer) == index) {
		if (is_first)
			rove_unlock(&cq->lock);
		return ENOENT;
	}
	if (is_first)
		WRITE_ONCE(cq->poller, rove_this_thread());

	WRITE_ONCE(ring->index, rove_ring_next(ring, index));
	cq->current = entry;
	cq->ex.wr_id = entry->wr_id;
	cq->ex.status = entry->status;
	return unlikely(cq->ex.status != IBV_WC_SUCCESS) ? report_failure(cq) :
							   0;
}

static int __cold start_poll_contended(struct rove_cq *cq)
{
	rove_lock_contended(&cq->lock);
	return step(cq, true);
}

static int start_poll(struct ibv_cq_ex *ex, struct ibv_poll_cq_attr *attr)
{
	struct rove_cq *cq = from_ex(ex);

	if (unlikely(attr && attr->comp_mask))
		return EINVAL;
	if (is_empty(cq))
		return find_nothing(cq, ENOENT);
	if (unlikely(!rove_trylock(&cq->lock)))
		return start_poll_contended(cq);
	return step(cq, true);
}

static int next_poll(struct ibv_cq_ex *ex)
{
	return step(from_ex(ex), false);
}

static void end_poll(struct ibv_cq_ex *ex)
{
	struct rove_cq *cq = from_ex(ex);

	WRITE_ONCE(cq->poller, NULL);
	store_release(&cq->ring.shared->consumer, cq->ring.index);
	rove_unlock(&cq->lock);
}

#define DEFINE_READER(type, name, field)              \
	static type read_##name(struct ibv_cq_ex *cq) \
	{                                             \
		return from_ex(cq)->current->field;   \
	}

DEFINE_READER(enum ibv_wc_opcode, opcode, opcode)
DEFINE_READER(uint32_t, vendor_err, vendor_err)
DEFINE_READER(uint32_t, byte_len, byte_len)
DEFINE_READER(__be32, imm_data, ex.imm_data)
DEFINE_READER(uint32_t, qp_num, qp_num)
DEFINE_READER(uint32_t, src_qp, src_qp)
DEFINE_READER(uint32_t, slid, slid)
DEFINE_READER(uint8_t, sl, sl)
DEFINE_READER(uint8_t, dlid_path_bits, dlid_path_bits)

static unsigned int read_wc_flags(struct ibv_cq_ex *ex)
{
	return verbs_flags(from_ex(ex)->current->wc_flags);
}

void rove_set_poll_calls(struct rove_cq *cq)
{
	cq->ex.start_poll = start_poll;
	cq->ex.next_poll = next_poll;
	cq->ex.end_poll = end_poll;
	cq->ex.read_opcode = read_opcode;
	cq->ex.read_vendor_err = read_vendor_err;
	cq->ex.read_byte_len = read_byte_len;
	cq->ex.read_imm_data = read_imm_data;
	cq->ex.read_qp_num = read_qp_num;
	cq->ex.read_src_qp = read_src_qp;
	cq->ex.read_wc_flags = read_wc_flags;
	cq->ex.read_slid = read_slid;
	cq->ex.read_sl = read_sl;
	cq->ex.read_dlid_path_bits = read_dlid_path_bits;
}
