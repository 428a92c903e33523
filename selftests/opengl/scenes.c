// SPDX-License-Identifier: MIT
/* What the game does. Facts go to stdout, as lines of NAME NUMBER. */
#include <string.h>
#include <unistd.h>

#include "game.h"

#define MIB (1 << 20)

static struct window window;
static char data[4 * MIB];

static void show(const struct window *which, int frames)
{
	window_use(which);
	for (int i = 0; i < frames; i++) {
		GL(glClearColor)(0, 1, 0, 1);
		GL(glClear)(GL_COLOR_BUFFER_BIT);
		window_swap(which);
	}
}

/* MangoHud draws over the pixel. */
static void frames(void)
{
	show(&window, 12);
	GL(glFinish)();
	printf("pixel %lu\n", window_pixel(&window, 20, 20));
}

static void windows(void)
{
	struct window other;

	window_open(&other);
	for (int i = 0; i < 3; i++) {
		show(&window, 1);
		show(&other, 2);
	}
	window_close(&other);
	window_open(&other);
	show(&other, 4);
}

static void damage(void)
{
	window_swap_damage(&window);
}

static void intervals(void)
{
	struct window other;

	show(&window, 1);
	window_set_interval(0);
	show(&window, 1);
	window_open(&other);
	show(&other, 1);
	window_set_interval(2);
	show(&other, 1);
	show(&window, 1);
}

static GLuint compile(GLuint program, GLenum stage, const char *source)
{
	GLuint shader = GL(glCreateShader)(stage);
	GLint good;

	GL(glShaderSource)(shader, 1, &source, NULL);
	GL(glCompileShader)(shader);
	GL(glGetShaderiv)(shader, GL_COMPILE_STATUS, &good);
	CHECK(good);
	GL(glAttachShader)(program, shader);
	return shader;
}

static void shaders(void)
{
	GLuint program = GL(glCreateProgram)();
	GLint good;

	printf("program %u\n", program);
	printf("vertex %u\n", compile(program, GL_VERTEX_SHADER,
				      "void main() { gl_Position = vec4(0.0, 0.0, 0.0, 1.0); }"));
	printf("fragment %u\n",
	       compile(program, GL_FRAGMENT_SHADER, "void main() { gl_FragColor = vec4(1.0); }"));
	for (int links = 0; links < 2; links++) {
		GL(glLinkProgram)(program);
		GL(glGetProgramiv)(program, GL_COMPLETION_STATUS_KHR, &good);
		for (int i = 0; i < 100; i++) {
			GL(glGetUniformLocation)(program, "missing");
			GL(glGetProgramiv)(program, GL_LINK_STATUS, &good);
			CHECK(good);
			GL(glUseProgram)(program);
			GL(glDrawArrays)(GL_POINTS, 0, 1);
		}
	}
}

static void waits(void)
{
	GLsync fence = GL(glFenceSync)(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
	GLuint query, result;

	GL(glClientWaitSync)(fence, GL_SYNC_FLUSH_COMMANDS_BIT, 0);
	/* With a low half of 0. */
	CHECK(GL(glClientWaitSync)(fence, 0, 16ULL << 32) != GL_WAIT_FAILED);
	GL(glGenQueries)(1, &query);
	GL(glBeginQuery)(GL_ANY_SAMPLES_PASSED, query);
	GL(glEndQuery)(GL_ANY_SAMPLES_PASSED);
	GL(glGetQueryObjectuiv)(query, GL_QUERY_RESULT_AVAILABLE, &result);
	GL(glGetQueryObjectuiv)(query, GL_QUERY_RESULT, &result);
	GL(glReadPixels)(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, data);
	GL(glFinish)();
}

static void map(GLsizeiptr length, GLbitfield access)
{
	char *mapped = GL(glMapBufferRange)(GL_ARRAY_BUFFER, 0, length, access);

	CHECK(mapped && !strcmp(mapped, data) && GL(glUnmapBuffer)(GL_ARRAY_BUFFER));
}

static void buffers(void)
{
	GLuint buffer;

	strcpy(data, "vertices");
	GL(glGenBuffers)(1, &buffer);
	GL(glBindBuffer)(GL_ARRAY_BUFFER, buffer);
	GL(glBufferData)(GL_ARRAY_BUFFER, 100, data, GL_DYNAMIC_DRAW);
	GL(glBufferData)(GL_ARRAY_BUFFER, 4L * MIB, data, GL_DYNAMIC_DRAW);
	GL(glBufferSubData)(GL_ARRAY_BUFFER, MIB, 100, data);
	GL(glBufferSubData)(GL_ARRAY_BUFFER, 100, MIB, data);
	map(100, GL_MAP_WRITE_BIT | GL_MAP_UNSYNCHRONIZED_BIT);
	map(200, GL_MAP_WRITE_BIT);
	map(300, GL_MAP_READ_BIT);
}

static void textures(void)
{
	GLuint names[3];

	GL(glGenTextures)(3, names);
	GL(glBindTexture)(GL_TEXTURE_2D, names[0]);
	GL(glTexImage2D)(GL_TEXTURE_2D, 0, GL_RGB, 8, 8, 0, GL_RGB, GL_UNSIGNED_BYTE, data);
	GL(glTexImage2D)(GL_TEXTURE_2D, 0, GL_RGB, 1024, 512, 0, GL_RGB, GL_UNSIGNED_BYTE, data);
	GL(glTexSubImage2D)(GL_TEXTURE_2D, 0, 1, 2, 1000, 200, GL_RGB, GL_UNSIGNED_BYTE, data);
	GL(glBindTexture)(GL_TEXTURE_3D, names[1]);
	GL(glTexStorage3D)(GL_TEXTURE_3D, 1, GL_RG32F, 64, 64, 64);
	GL(glTexSubImage3D)(GL_TEXTURE_3D, 0, 1, 2, 3, 60, 50, 40, GL_RG, GL_FLOAT, data);
	GL(glBindTexture)(GL_TEXTURE_2D, names[2]);
	GL(glCompressedTexImage2D)
	(GL_TEXTURE_2D, 0, GL_COMPRESSED_RGB8_ETC2, 1024, 1024, 0, MIB / 2, data);
	CHECK(GL(glGetError)() == GL_NO_ERROR);
}

static void hitch(void)
{
	for (int i = 0; i < 60; i++) {
		usleep(i == 40 ? 1200000 : 5000);
		show(&window, 1);
	}
}

int play(char **argv)
{
	static const struct scenario scenes[] = {
		{ "frames", frames },	{ "windows", windows },
		{ "damage", damage },	{ "intervals", intervals },
		{ "shaders", shaders }, { "waits", waits },
		{ "buffers", buffers }, { "textures", textures },
		{ "hitch", hitch },	{},
	};

	window_open(&window);
	return run_scenarios(scenes, argv);
}
