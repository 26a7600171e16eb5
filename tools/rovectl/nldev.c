// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "nldev.h"

#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <netlink/msg.h>
#include <rdma/rdma_netlink.h>

#include "rovectl.h"

#define ATTR(name) RDMA_NLDEV_ATTR_##name

typedef void answer_reader(struct nlattr **attrs, void *data);

struct question {
	answer_reader *read;
	void *data;
	int error;
};

struct visit {
	device_visitor *device;
	counter_visitor *counter;
	void *data;
};

static struct nl_sock *channel;

static void must(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "RDMA netlink: %s", nl_geterror(result));
}

bool nldev_connect(void)
{
	int result;

	channel = allocated(nl_socket_alloc());
	/* So each question has one answer: data, an error or success. */
	nl_socket_disable_auto_ack(channel);
	result = nl_connect(channel, NETLINK_RDMA);
	if (result == -NLE_PROTO_MISMATCH)
		return false;
	must(result);
	return true;
}

static struct nl_msg *start(int command, int flags)
{
	return allocated(nlmsg_alloc_simple(
		RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags));
}

static struct nl_msg *start_on_port(int command, uint32_t index)
{
	struct nl_msg *message = start(command, 0);

	must(nla_put_u32(message, ATTR(DEV_INDEX), index));
	must(nla_put_u32(message, ATTR(PORT_INDEX), PORT));
	return message;
}

static int on_answer(struct nl_msg *message, void *data)
{
	const struct question *question = data;
	struct nlattr *attrs[ATTR(MAX)];

	must(nlmsg_parse(nlmsg_hdr(message), 0, attrs, ATTR(MAX) - 1, NULL));
	question->read(attrs, question->data);
	return NL_OK;
}

/* libnl's own codes would make "address in use" and "exists" the same. */
static int on_error(struct sockaddr_nl *from, struct nlmsgerr *error,
		    void *data)
{
	struct question *question = data;

	question->error = -error->error;
	return NL_SKIP;
}

static int ask(struct nl_msg *message, answer_reader *read, void *data)
{
	struct question question = { .read = read, .data = data };

	nl_socket_modify_cb(channel, NL_CB_VALID, NL_CB_CUSTOM, on_answer,
			    &question);
	nl_socket_modify_err_cb(channel, NL_CB_CUSTOM, on_error, &question);
	must(nl_send_auto(channel, message));
	nlmsg_free(message);
	must(nl_recvmsgs_default(channel));
	return question.error;
}

static void read_device(struct nlattr **attrs, void *data)
{
	const struct visit *visit = data;

	visit->device(nla_get_u32(attrs[ATTR(DEV_INDEX)]),
		      nla_get_string(attrs[ATTR(DEV_NAME)]), visit->data);
}

void nldev_visit_devices(device_visitor *visit, void *data)
{
	errno = ask(start(RDMA_NLDEV_CMD_GET, NLM_F_DUMP), read_device,
		    &(struct visit){ .device = visit, .data = data });
	if (errno)
		err(EXIT_FAILURE, "cannot list the RDMA devices");
}

static void read_counters(struct nlattr **attrs, void *data)
{
	struct nlattr *entry, *fields[ATTR(MAX)];
	const struct visit *visit = data;
	int left;

	nla_for_each_nested(entry, attrs[ATTR(STAT_HWCOUNTERS)], left) {
		must(nla_parse_nested(fields, ATTR(MAX) - 1, entry, NULL));
		visit->counter(
			nla_get_string(fields[ATTR(STAT_HWCOUNTER_ENTRY_NAME)]),
			nla_get_u64(fields[ATTR(STAT_HWCOUNTER_ENTRY_VALUE)]),
			visit->data);
	}
}

int nldev_visit_counters(uint32_t index, counter_visitor *visit, void *data)
{
	return ask(start_on_port(RDMA_NLDEV_CMD_STAT_GET, index), read_counters,
		   &(struct visit){ .counter = visit, .data = data });
}

static void read_state(struct nlattr **attrs, void *data)
{
	bool *is_active = data;

	*is_active = nla_get_u8(attrs[ATTR(PORT_STATE)]) == IBV_PORT_ACTIVE;
}

int nldev_get_state(uint32_t index, bool *is_active)
{
	return ask(start_on_port(RDMA_NLDEV_CMD_PORT_GET, index), read_state,
		   is_active);
}

static void read_node(struct nlattr **attrs, void *data)
{
	struct nlattr *driver_id = attrs[ATTR(UVERBS_DRIVER_ID)];
	struct node *node = data;

	snprintf(node->path, sizeof(node->path), "/dev/infiniband/%s",
		 nla_get_string(attrs[ATTR(CHARDEV_NAME)]));
	node->driver_id = driver_id ? nla_get_u32(driver_id) : 0;
}

static struct nl_msg *start_on_node(const char *type)
{
	struct nl_msg *message = start(RDMA_NLDEV_CMD_GET_CHARDEV, 0);

	must(nla_put_string(message, ATTR(CHARDEV_TYPE), type));
	return message;
}

int nldev_get_verbs_node(uint32_t index, struct node *node)
{
	struct nl_msg *message = start_on_node("uverbs");

	must(nla_put_u32(message, ATTR(DEV_INDEX), index));
	return ask(message, read_node, node);
}

int nldev_get_cm_node(struct node *node)
{
	return ask(start_on_node("rdma_cm"), read_node, node);
}

int nldev_add(const char *name, const char *interface)
{
	struct nl_msg *message = start(RDMA_NLDEV_CMD_NEWLINK, NLM_F_ACK);

	must(nla_put_string(message, ATTR(DEV_NAME), name));
	must(nla_put_string(message, ATTR(LINK_TYPE), "rove"));
	must(nla_put_string(message, ATTR(NDEV_NAME), interface));
	return ask(message, NULL, NULL);
}

int nldev_delete(uint32_t index)
{
	struct nl_msg *message = start(RDMA_NLDEV_CMD_DELLINK, NLM_F_ACK);

	must(nla_put_u32(message, ATTR(DEV_INDEX), index));
	return ask(message, NULL, NULL);
}
