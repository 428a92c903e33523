/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KATRA_NETLINK_H
#define _KATRA_NETLINK_H

int katra_netlink_init(void);
void katra_netlink_exit(void);

#endif /* _KATRA_NETLINK_H */
