; SPDX-License-Identifier: MIT
# LARGE TRACES

Perfetto's viewer runs in a browser, and may run out of memory on more than
512 MiB of packets, compressed or not. katra then says so, and prints a *--from*
and a *--to* that fit, around the worst hitch. A slice that touches the range is
kept whole.

Compressed packets are part of Perfetto's format. A script that decodes the
protobuf itself must inflate them, or be given an export made with *--plain*.
