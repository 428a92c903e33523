; SPDX-License-Identifier: MIT
# ENVIRONMENT

*katra-record* is *katra record* in one word. It adds to the program's
*LD_PRELOAD* and *XDG_DATA_DIRS*, and keeps what they held.

*KATRA_VULKAN_DISABLE*=1
	Keeps the Vulkan layer out of the program.

# EXAMPLES

Record a Windows game with its Direct3D 12 calls:

```
katra record --events +d3d12 -o game.ktr -- wine game.exe
```

In a Steam game's launch options, to keep 30 seconds for *katra snapshot*:

```
katra-record --flight 30 -o ~/game.ktr -- %command%
```
