// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Sends again just what seems to be lost, while the rest stays under way.
 *
 * A rove peer holds the packets that follow a gap, so its next ACK leaps past
 * the repair. Any other has dropped them, and acknowledges only the repair;
 * each further one is then four times as long. The wire is the same for both.
 */
#include "held.h"
#include "requester.h"

/* Up to the first answer that has come; the peer has had that request. */
static u32 missing_answers(const struct rove_requester *requester)
{
	const struct rove_held *held = requester->early.first;
	const u32 known = held ? held->packet.psn : requester->executed;

	return min(known - requester->unacked,
		   rove_rest_of_fetch(requester, requester->unacked));
}

/* A READ that the peer may never have seen must end where it did before. */
static void repair_oldest(struct rove_requester *requester, u32 size)
{
	struct rove_repair *repair = &requester->repair;
	const u32 psn = requester->unacked;

	if (requester->lacks_answer)
		size = missing_answers(requester);
	repair->size = min(size, requester->next - psn);
	repair->start = repair->next = psn;
	repair->end = psn + repair->size;
}

void rove_begin_repair(struct rove_requester *requester)
{
	struct rove_repair *repair = &requester->repair;

	if (requester->next == requester->unacked)
		return;
	repair->is_on = true;
	repair->holds_back = false;
	repair->is_for_answers = requester->lacks_answer;
	repair->until = requester->next;
	repair_oldest(requester, 1);
}

void rove_repair_gap(struct rove_requester *requester)
{
	const struct rove_repair *repair = &requester->repair;

	if (!repair->is_on ||
	    (repair->is_for_answers && !requester->lacks_answer))
		rove_begin_repair(requester);
	else if (requester->unacked != repair->start &&
		 rove_before(requester->unacked, repair->next))
		repair_oldest(requester, repair->size);
}

static void plan(struct rove_requester *requester)
{
	struct rove_repair *repair = &requester->repair;
	const u32 psn = requester->unacked;

	if (rove_before(psn, repair->end))
		return;
	if (!rove_before(psn, repair->until) ||
	    (repair->is_for_answers && !requester->lacks_answer)) {
		repair->is_on = repair->holds_back = false;
		return;
	}

	repair->holds_back = psn == repair->end && !requester->lacks_answer;
	if (repair->holds_back)
		repair->until = requester->next;
	repair_oldest(requester,
		      repair->holds_back ?
			      min(4 * repair->size, requester->pace.window) :
			      1);
}

/* Returns the PSNs that have left, of `most` or of one whole fetch. */
static u32 send_again(struct rove_transport *qp, u32 psn, u32 most)
{
	struct rove_requester *requester = &qp->requester;
	const u32 index = rove_find_request(requester, psn);
	const struct rove_request *request = rove_request_at(requester, index);
	u32 span = min(rove_end_psn(request) - psn, most);
	struct rove_packet packet;
	enum rove_result result;

	if (request->traits & ROVE_READ)
		rove_keep_reads_in_order(qp);
	if (request->traits & ROVE_FETCH) {
		span = rove_rest_of_fetch(requester, psn);
		if (requester->lacks_answer &&
		    rove_before(psn, requester->executed))
			span = min(span, most);
	}
	rove_describe_packet(qp, index, psn, span, &packet);
	result = rove_host_transmit(qp, ROVE_REQUESTER, &packet);
	if (packet.span)
		rove_host_count(qp, ROVE_REPAIRS);
	if (result == ROVE_DONE || result == ROVE_BUSY)
		return packet.span;

	/* Memory is in the way, and the usual way of sending deals with that. */
	rove_rewind(qp);
	return 0;
}

bool rove_repeat_newest(struct rove_transport *qp)
{
	return send_again(qp, qp->requester.next - 1, 1);
}

bool rove_send_repairs(struct rove_transport *qp, u32 *spent)
{
	struct rove_requester *requester = &qp->requester;
	struct rove_repair *repair = &requester->repair;

	plan(requester);
	if (rove_before(repair->next, requester->unacked))
		repair->next = requester->unacked;

	while (repair->is_on && rove_before(repair->next, repair->end)) {
		const u32 most = min(repair->end - repair->next, ROVE_BURST);
		u32 sent;

		if (*spent >= ROVE_BURST)
			return false;
		sent = send_again(qp, repair->next, most);
		if (!sent)
			return !repair->is_on;
		*spent += sent;
		repair->next += sent;
		if (rove_before(repair->end, repair->next))
			repair->end = repair->next;
	}
	return !repair->holds_back;
}
