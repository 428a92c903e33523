# SPDX-License-Identifier: MIT

GL_TESTS := $(B)/selftests/opengl
GL_GAME_SOURCES := $(addprefix selftests/opengl/,game.c window.c scenes.c)
CFLAGS_selftests/opengl := -idirafter /usr/include

# The 32-bit libraries come without their development packages.
GL_LIBS_i386 := /usr/lib/i386-linux-gnu
GL_LDFLAGS_i386 := -L$(GL_LIBS_i386) -Wl,-rpath-link,$(GL_LIBS_i386)
GL_FLAVOURS := native $(if $(wildcard $(GL_LIBS_i386)/libGLESv2.so.2),$(filter i386,$(FLAVOURS)))

# The builds of the game. Each has ld.so bind its functions in another way.
GL_BUILDS := opened libgl libopengl libgles
GL_BUILD_opened :=
GL_BUILD_libgl := -DLINKED -fno-pic -no-pie -Wl,-z,lazy -l:libGL.so.1 -l:libEGL.so.1
GL_BUILD_libopengl := -DLINKED -fno-plt -Wl,-z,now -l:libOpenGL.so.0 -l:libGLX.so.0 -l:libEGL.so.1
GL_BUILD_libgles := -DLINKED -Wl,-z,lazy -l:libGLESv2.so.2 -l:libGLX.so.0 -l:libEGL.so.1

define gl_test_rules
$(GL_TESTS)/$(1)/game-%: $(GL_GAME_SOURCES) selftests/opengl/game.h
	$$(call say,CC)
	$(Q)$(CC_$(1)) $$(call flags_for,$$<) -O1 -o $$@ $(GL_GAME_SOURCES) $$(GL_BUILD_$$*) \
		-l:libX11.so.6 $(GL_LDFLAGS_$(1))

$(GL_TESTS)/$(1)/driver.so $(GL_TESTS)/$(1)/other-driver.so: \
		$(call objects,$(1),selftests/opengl/driver.c)
	$$(call link,$(1),-shared -Xlinker -soname=$$(@F))

$(GL_TESTS)/$(1)/plugin.so $(GL_TESTS)/$(1)/plugin-now.so: \
		$(call objects,$(1),selftests/opengl/plugin.c) $(GL_TESTS)/$(1)/driver.so
	$$(call link,$(1),-shared -z $$(if $$(findstring now,$$(@F)),now,lazy) $$(GL_RPATH))

$(GL_TESTS)/$(1)/overlay.so: $(call objects,$(1),selftests/opengl/overlay.c)
	$$(call link,$(1),-shared -Xlinker -Bsymbolic)

$(GL_TESTS)/$(1)/loader: $(call objects,$(1),selftests/opengl/loader.c)
	$$(call link,$(1),-pthread)

$(GL_TESTS)/$(1)/cost: $(call objects,$(1),selftests/opengl/cost.c) $(GL_TESTS)/$(1)/driver.so
	$$(call link,$(1),$$(GL_RPATH))

SELFTESTS += $(addprefix $(GL_TESTS)/$(1)/,$(addprefix game-,$(GL_BUILDS)) other-driver.so \
	plugin.so plugin-now.so overlay.so loader cost)
endef
GL_RPATH = -Wl,-rpath,'$$ORIGIN'
$(foreach f,$(GL_FLAVOURS),$(eval $(call gl_test_rules,$(f))))
