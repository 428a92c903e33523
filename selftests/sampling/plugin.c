// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "scene.h"

__attribute__((visibility("default"))) void plugin_run(void);

void plugin_run(void)
{
	spin(50, &(struct spent){ 0 });
	usleep(10000);
}
