; SPDX-License-Identifier: MIT
# ENVIRONMENT

*katra-record* is *katra record* in one word. It adds to the program's
*LD_PRELOAD*, *XDG_DATA_DIRS* and *ASAN_OPTIONS*, and keeps what they held.

*KATRA_VULKAN_DISABLE*=1
	Keeps the Vulkan layer out of the program.

*SteamAppId*
	Set by Steam. If the recording cannot start, katra then warns and runs the
	game unrecorded, unless *--require-kernel* is given.

*XDG_RUNTIME_DIR*, *TMPDIR*
	Without the module, katra's buffers are in _/dev/shm_. If that cannot be
	written, they go to _/tmp_ or to one of these folders.

# EXAMPLES

Record a Windows game with its Direct3D 12 calls:

```
katra record --events +d3d12 -o game.ktr -- wine game.exe
```

Record a game that its launcher starts after a long wait:

```
katra record --follow -o game.ktr -- ./launcher.sh
```

In a Steam game's launch options, to keep 30 seconds for *katra snapshot*:

```
katra-record --flight 30 -o ~/game.ktr -- %command%
```
