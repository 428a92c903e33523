// SPDX-License-Identifier: MIT
/* An overlay whose hook for input has become slow. */
#include "../scene.h"

__attribute__((visibility("default"))) void on_input_event(uint64_t ns);

void on_input_event(uint64_t ns)
{
	compute(ns);
}
