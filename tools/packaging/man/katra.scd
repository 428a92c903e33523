; SPDX-License-Identifier: MIT
# SYNOPSIS

*katra* _COMMAND_ [_OPTIONS_]

# DESCRIPTION

katra puts a game's own calls and the kernel's view of it on one timeline, and
says what each late frame waited for. The kernel's view comes from the katra
module. Without the module, katra records the game's own events only.

# COMMANDS

@COMMANDS@
# EXAMPLES

```
katra doctor
katra record -o game.ktr -- ./game
katra report game.ktr
```

# EXIT STATUS

0 for success, 1 for a failure and 2 for wrong usage. *katra record* exits with
the status of the program that it ran. Results go to the standard output, and
progress and warnings to the standard error.

# FILES

_/dev/katra_
	The module's device, for the group *katra* and for whoever is logged in at
	the machine.

_PREFIX/share/doc/katra/_
	The rest of the manual. _PREFIX_ is the folder above the *katra* program's.

# SEE ALSO

*libkatra*(3)
