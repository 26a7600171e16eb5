// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Usage: simulate FIRST_SEED COUNT
 *
 * Two QPs exchange random requests over a bad link, with late receives, memory
 * that misses or stalls, drains, and the direct path coming and going.
 */
#include "simulate.h"

#include <sanitizer/common_interface_defs.h>

/* A run that needs more is taken not to end. */
#define MOST_STEPS 5000000

/* When a program next posts; zero once it has posted all. */
struct program {
	u64 send_time;
	u64 receive_time;
	u32 send_pause;
	u32 receive_pause;
};

static struct program programs[2];
static u64 seed, random_state;
static u32 switching, draining;
static u64 totals[ROVE_COUNTER_COUNT];

/* SplitMix64. */
u32 below(u32 bound)
{
	u64 bits = random_state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return (bits ^ bits >> 31) % bound;
}

static u32 perhaps(u32 most)
{
	return below(2) ? below(most) : 0;
}

static void set_up(void)
{
	static const u8 services[] = { ROVE_RC,	 ROVE_RC,  ROVE_RC, ROVE_RC,
				       ROVE_XRC, ROVE_XRC, ROVE_UC, ROVE_UD };
	struct settings settings = { .service = services[below(8)] };
	enum mishap mishap = NO_MISHAP;
	u32 psns[2];

	settings.mtu_shift = 8 + perhaps(5);
	settings.slots = 2 << below(6);
	settings.fetches = 1 << below(4);
	settings.on_srq = below(2);
	if (rove_is_reliable(settings.service) && !below(3))
		mishap = below(settings.service == ROVE_XRC ? MISHAP_COUNT :
							      BAD_SRQ);
	settings.memory_size = plan_workload(&settings, mishap);

	/* Near the wrap of the wire's 24 bits, or of the transport's 32. */
	for (u32 i = 0; i < 2; i++) {
		psns[i] = (below(2) ? ROVE_24_BITS : ~0U) - below(100);
		programs[i] = (struct program){ 1, 1, 1000 << below(8),
						1000 << below(12) };
	}
	open_nodes(&settings, psns);
	fill_memory();

	link = (struct link){ .refusal = perhaps(100), .misses = perhaps(30) };
	link.stalls = perhaps(100);
	link.holds_nothing = rove_is_reliable(settings.service) && !below(4);
	if (below(5)) {
		link.loss = perhaps(200);
		link.duplication = perhaps(100);
		link.reordering = perhaps(200);
		link.corruption = perhaps(50);
	}
	direct = !below(4);
	/* Only ACKs restore the order if the direct path overtakes the wire. */
	switching = rove_is_reliable(settings.service) && !below(3) ? 20 : 0;
	draining = perhaps(100);
}

/* Drains the send queue now and then, and resumes once that is reported. */
static void drain(struct node *node)
{
	struct rove_requester *requester = &node->qp.requester;

	if (node->events[ROVE_EVENT_DRAINED]) {
		REQUIRE(node->events[ROVE_EVENT_DRAINED]-- == 1);
		REQUIRE(node->qp.failed ||
			requester->unacked == requester->unassigned);
		requester->phase = ROVE_SENDING;
		ring_doorbell(node);
	} else if (requester->phase == ROVE_SENDING && chance(draining)) {
		requester->phase = ROVE_DRAINING;
		requester->reports_drain = true;
		ring_doorbell(node);
	}
}

static bool is_due(u64 time)
{
	return time && time <= now;
}

static void run_node(struct node *node, struct program *program)
{
	if (is_due(program->receive_time))
		program->receive_time =
			post_receives(node) ?
				now + 1 + below(program->receive_pause) :
				0;
	if (is_due(program->send_time)) {
		/* A patient program that then never polls, which is the worst. */
		node->qp.requester.is_patient = below(2);
		node->unpolled = below(30);
		program->send_time =
			post_sends(node) ?
				now + 20000 + below(program->send_pause) :
				0;
	}
	for (int side = ROVE_REQUESTER; side <= ROVE_RESPONDER; side++)
		if (is_due(wake_time(node, side)))
			wake(node, side);
}

static u64 next_event(void)
{
	u64 time = next_arrival();

	for (u32 i = 0; i < 2; i++) {
		time = rove_earlier(time, programs[i].send_time);
		time = rove_earlier(time, programs[i].receive_time);
		time = rove_earlier(time, wake_time(&nodes[i], ROVE_REQUESTER));
		time = rove_earlier(time, wake_time(&nodes[i], ROVE_RESPONDER));
		if (nodes[i].events[ROVE_EVENT_DRAINED])
			time = rove_earlier(time, now + 1);
	}
	return time;
}

static void run(void)
{
	u32 steps = 0;

	random_state = seed;
	set_up();
	for (u64 time; (time = next_event());) {
		REQUIRE(steps++ < MOST_STEPS);
		now = max_t(u64, now, time);
		direct = (direct ^ chance(switching)) && !link.is_cut;
		if (is_due(next_arrival()))
			deliver_next();
		for (u32 i = 0; i < 2; i++) {
			run_node(&nodes[i], &programs[i]);
			drain(&nodes[i]);
		}
	}
	check_outcome();

	for (u32 i = 0; i < 2; i++) {
		REQUIRE(nodes[i].events[ROVE_EVENT_LAST_RECEIVE] ==
			(nodes[i].qp.failed && nodes[i].srqs[0].shared));
		for (u32 counter = 0; counter < ROVE_COUNTER_COUNT; counter++)
			totals[counter] += nodes[i].counters[counter];
	}
	close_nodes();
}

static void name_seed(void)
{
	fprintf(stderr, "FAIL simulator.seed_%llu\n", (unsigned long long)seed);
}

/* So that a failed check dies through the sanitizer too. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "handle_abort=1";
}

#define COUNTER_NAME(id, name) #name,

int main(int argc, char **argv)
{
	static const char *const names[] = { ROVE_COUNTERS(COUNTER_NAME) };
	u64 end;

	REQUIRE(argc == 3);
	seed = strtoull(argv[1], NULL, 0);
	end = seed + strtoull(argv[2], NULL, 0);
	__sanitizer_set_death_callback(name_seed);
	for (; seed < end; seed++)
		run();

	for (u32 counter = 0; counter < ROVE_COUNTER_COUNT; counter++)
		if (totals[counter])
			printf("%12llu %s\n",
			       (unsigned long long)totals[counter],
			       names[counter]);
	printf("PASS simulator.%s_seeds\n", argv[2]);
	return 0;
}
