// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Takes a train of packets whole. UDP would first cut it into single ones for a
 * tunnel's socket, so we take it from IP, with the last priority that a
 * firewall can have.
 */
#include <linux/netfilter.h>
#include <net/ip.h>
#include <net/xfrm.h>

#include "port.h"

static unsigned int take_train(void *unused, struct sk_buff *skb,
			       const struct nf_hook_state *state)
{
	const bool is_ipv4 = state->pf == NFPROTO_IPV4;
	const u32 ip_size = is_ipv4 ? ROVE_IPV4_SIZE : ROVE_IPV6_SIZE;

	if (!skb_is_gso(skb) ||
	    (skb_shinfo(skb)->gso_type & ~SKB_GSO_DODGY) != SKB_GSO_UDP_L4)
		return NF_ACCEPT;
	/* Anything unusual takes the usual way, and is judged there. */
	if (!in_serving_softirq() || skb_network_offset(skb) ||
	    skb_headlen(skb) < ip_size + ROVE_UDP_SIZE ||
	    !rove_is_in_one_piece(skb, ip_size + ROVE_UDP_SIZE) ||
	    (is_ipv4 ? ip_hdr(skb)->protocol != IPPROTO_UDP ||
			       ip_hdrlen(skb) != ip_size :
		       ipv6_hdr(skb)->nexthdr != IPPROTO_UDP) ||
	    ((struct udphdr *)(skb->data + ip_size))->dest !=
		    htons(ROCE_V2_UDP_DPORT))
		return NF_ACCEPT;

	__skb_pull(skb, ip_size);
	skb_reset_transport_header(skb);
	if (xfrm_policy_check(NULL, XFRM_POLICY_IN, skb,
			      is_ipv4 ? AF_INET : AF_INET6))
		rove_take_skb(state->net, skb);
	consume_skb(skb);
	return NF_STOLEN;
}

#define HOOK(family)                                             \
	{                                                        \
		.hook = take_train, .pf = (family),              \
		.hooknum = NF_INET_LOCAL_IN, .priority = INT_MAX \
	}

static const struct nf_hook_ops hooks[] = { HOOK(NFPROTO_IPV4),
					    HOOK(NFPROTO_IPV6) };

int rove_await_trains(struct net *net)
{
	return nf_register_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}

void rove_ignore_trains(struct net *net)
{
	nf_unregister_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}
