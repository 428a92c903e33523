/* SPDX-License-Identifier: MIT */
/* A second name for a folder whose path has a space, which LD_PRELOAD cannot hold. */
#ifndef KATRA_RECORD_LAUNCH_ALIAS_H
#define KATRA_RECORD_LAUNCH_ALIAS_H

/*
 * A link to @folder, or NULL if none can be made that only this user can change. It stays, as a
 * game may outlive its recorder. The caller frees the path.
 */
char *folder_alias(const char *folder);

#endif
