/* SPDX-License-Identifier: MIT */
/*
 * Steam shows a player none of katra's messages, so a failure would look like a game that does not
 * start. Under Steam, a katra that fails before it has started its command becomes that command.
 */
#ifndef KATRA_TOOLS_STEAM_H
#define KATRA_TOOLS_STEAM_H

/* Call it before the options are read. From then on it covers every exit with a failure. */
void steam_guard(char **argv);

/* Says what the command is once that is known, and NULL once it has been started. */
void steam_guard_command(char **game);

#endif
