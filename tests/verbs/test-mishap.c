// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What can befall two programs in mid-traffic. Each test repeats that
 * ROVE_TEST_ROUNDS times, and ends in recovery or in the right error and event.
 */
#include "injection.h"
#include "talk.h"

#define FAR "ip -n beyond "

static void repeat(void (*round)(void))
{
	const long rounds = strtol(getenv("ROVE_TEST_ROUNDS") ?: "1", NULL, 10);

	for (long i = 0; i < rounds; i++) {
		alarm(120);
		round();
	}
}

/* The links and devices last for all rounds. */
#define MISHAP(name)                   \
	static void name##_once(void); \
	TEST(name)                     \
	{                              \
		add_spare_pair();      \
		repeat(name##_once);   \
	}                              \
	static void name##_once(void)

static void talk_across(uint8_t timeout)
{
	const long long before = counter("spare1", "received_packets");

	start_talk("spare1", timeout);
	CHECK(counter("spare1", "received_packets") > before);
}

static void lose_each_other(void)
{
	await_status(user, IBV_WC_RETRY_EXC_ERR);
	await_status(owner, IBV_WC_RETRY_EXC_ERR);
	end_talk();
}

static void kill_each_in_turn(const char *owners_device)
{
	start_talk(owners_device, IMPATIENT);
	kill_talker(owner);
	/* A process loses its memory before its QPs. */
	AWAIT(user->has_ended);
	if (user->status != IBV_WC_REM_ACCESS_ERR)
		await_status(user, IBV_WC_RETRY_EXC_ERR);
	end_talk();

	start_talk(owners_device, IMPATIENT);
	kill_talker(user);
	await_status(owner, IBV_WC_RETRY_EXC_ERR);
	end_talk();
}

MISHAP(either_end_is_killed)
{
	kill_each_in_turn("spare1");
	CHECK(counter("spare0", "drop_unknown_qp"));
}

MISHAP(either_end_is_killed_on_the_direct_path)
{
	kill_each_in_turn("spare0");
	CHECK(counter("spare0", "direct_transfers"));
}

MISHAP(link_goes_down_and_comes_back_in_time)
{
	talk_across(PATIENT);
	shell("ip link set spare down");
	await_talker_event(user, IBV_EVENT_PORT_ERR);
	await_talker_event(owner, IBV_EVENT_PORT_ERR);
	shell("ip link set spare up");
	await_talker_event(user, IBV_EVENT_PORT_ACTIVE);
	await_progress();
	end_talk();
}

MISHAP(link_stays_down)
{
	talk_across(IMPATIENT);
	shell(FAR "link set beyond down");
	lose_each_other();
	shell(FAR "link set beyond up");
}

MISHAP(mtu_changes)
{
	const long long before = counter("spare0", "unsent_too_big");

	talk_across(PATIENT);
	shell("ip link set spare mtu 9000");
	await_progress();
	shell("ip link set spare mtu 600");
	AWAIT(counter("spare0", "unsent_too_big") > before ||
	      read_number("/sys/class/net/spare/statistics/rx_dropped"));
	shell("ip link set spare mtu 1500");
	await_progress();
	end_talk();
}

/* Short packets still pass, so the owner fails only once the user has. */
MISHAP(mtu_stays_too_small)
{
	talk_across(IMPATIENT);
	shell("ip link set spare mtu 600");
	lose_each_other();
	shell("ip link set spare mtu 1500");
}

MISHAP(address_goes_and_comes_back_in_time)
{
	talk_across(PATIENT);
	shell(FAR "address delete 198.51.100.2/24 dev beyond");
	await_talker_event(owner, IBV_EVENT_GID_CHANGE);
	shell(FAR "address add 198.51.100.2/24 dev beyond");
	await_progress();
	end_talk();

	/* The QP has kept its entry of the table, so the address is in another.
	 */
	shell(FAR "address flush beyond");
	shell(FAR "address add 198.51.100.2/24 dev beyond");
	await_first_address("spare1");
}

MISHAP(address_changes)
{
	talk_across(IMPATIENT);
	shell("ip address delete 198.51.100.1/24 dev spare &&"
	      "ip address add 198.51.100.3/24 dev spare");
	await_talker_event(user, IBV_EVENT_GID_CHANGE);
	lose_each_other();

	shell("ip address flush spare && ip address add 198.51.100.1/24 dev spare");
	await_first_address("spare0");
}

MISHAP(device_is_deleted)
{
	talk_across(IMPATIENT);
	shell("rdma link delete spare0");
	await_talker_event(user, IBV_EVENT_DEVICE_FATAL);
	await_status(owner, IBV_WC_RETRY_EXC_ERR);
	end_talk();

	shell("rdma link add spare0 type rove netdev spare");
	await_first_address("spare0");
}

/* The two links are a pair, so both devices go. */
static void lose_both_devices(const char *command)
{
	add_spare_pair();
	talk_across(PATIENT);
	shell("%s", command);
	await_talker_event(user, IBV_EVENT_DEVICE_FATAL);
	await_talker_event(owner, IBV_EVENT_DEVICE_FATAL);
	end_talk();
	remove_spares();
}

static void delete_interface(void)
{
	lose_both_devices("ip link delete spare");
}

TEST(interface_is_deleted)
{
	repeat(delete_interface);
}

static void delete_namespace(void)
{
	lose_both_devices("ip netns delete beyond");
}

TEST(namespace_is_deleted)
{
	repeat(delete_namespace);
}

static void unload(void)
{
	add_spare_pair();
	talk_across(PATIENT);
	shell("rmmod rdma_rove 2>&1 | grep -q 'is in use'");
	await_progress();

	/* Their objects are still being destroyed when the module goes. */
	kill_talker(user);
	kill_talker(owner);
	shell("rmmod rdma_rove");
	end_talk();
	remove_spares();
}

TEST(module_is_unloaded)
{
	repeat(unload);
}

MISHAP(cq_overflows)
{
	const long long before = counter("spare1", "cq_overflows");

	talk_across(IMPATIENT);
	owner->must_overflow = true;
	await_talker_event(owner, IBV_EVENT_CQ_ERR);
	await_talker_event(owner, IBV_EVENT_QP_FATAL);
	await_status(user, IBV_WC_RETRY_EXC_ERR);
	end_talk();
	CHECK_EQ(counter("spare1", "cq_overflows"), before + 1);
}

/* A page that cannot be faulted in is an error. All else is retried. */
static void check_starved(const struct talker *talker)
{
	AWAIT(talker->has_ended);
	CHECK(talker->status == IBV_WC_LOC_PROT_ERR ||
	      talker->status == IBV_WC_REM_ACCESS_ERR ||
	      talker->status == IBV_WC_RETRY_EXC_ERR ||
	      talker->status == IBV_WC_WR_FLUSH_ERR);
}

static void starve(void)
{
	for (int may_sleep = 0; may_sleep < 2; may_sleep++) {
		talk_across(may_sleep ? IMPATIENT : PATIENT);
		fail_allocations(20, may_sleep);
		AWAIT(failed_allocations() >= 50 || user->has_ended);
		if (!may_sleep)
			await_progress();
		fail_allocations(0, false);

		for (const long goal = user->rounds + 2;
		     user->rounds < goal && !user->has_ended;)
			usleep(10000);
		if (user->has_ended) {
			check_starved(user);
			check_starved(owner);
		}
		end_talk();
	}
}

TEST(allocations_fail)
{
	add_spare_pair();
	prepare_injection();
	repeat(starve);
}
