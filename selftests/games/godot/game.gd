# SPDX-License-Identifier: MIT
# A Godot 3 game with planted stalls. ../bin/play starts it, and describes them.
extends Node2D

const GAP_FRAMES = 60
const SPELL_FRAMES = 20
const SPELL_SHARE = 1.0 / 6
const READ_BYTES = 4 << 20
const SHADER_DEPTH = 11
# Before the scene's first frame, Godot shows its logo.
const BOOT_PRESENTS = 1

var stall_us = int(OS.get_environment("GAME_STALL_MS")) * 1000
var stall_at = {}
var frames = GAP_FRAMES
var frame = 0
var entries = []

var worker = Thread.new()
var orders = Semaphore.new()
var results = Semaphore.new()
var working = true


func plan_routes(deadline):
	while OS.get_ticks_usec() < deadline:
		for _i in range(1000):
			randf()


func bake_lights(deadline):
	while OS.get_ticks_usec() < deadline:
		for _i in range(1000):
			randf()


func move_crowd(deadline):
	while OS.get_ticks_usec() < deadline:
		for _i in range(1000):
			randf()


func serve(_unused):
	while orders.wait() == OK and working:
		bake_lights(OS.get_ticks_usec() + stall_us)
		results.post()


func read_asset(deadline):
	var file = File.new()
	var error = file.open(OS.get_environment("GAME_ASSET"), File.READ)
	if error:
		printerr("cannot open GAME_ASSET: error ", error)
		get_tree().quit(1)
		return
	while OS.get_ticks_usec() < deadline:
		if file.get_buffer(READ_BYTES).size() < READ_BYTES:
			file.seek(0)
	file.close()


# Each function calls the one before it twice. So the text is short, and the linker has much to do.
func costly_shader():
	var shader = Shader.new()
	var text = "shader_type canvas_item;\nfloat f0(float x) { return sin(x) + 0.5; }\n"
	for i in range(SHADER_DEPTH):
		text += "float f%d(float x) { return f%d(f%d(x)); }\n" % [i + 1, i, i]
	shader.code = text + "void fragment() { COLOR.r = f%d(%d.0); }" % [SHADER_DEPTH, frame]
	return shader


# Godot links a shader when it first draws with it, so this draws once without presenting.
func link_shader():
	var paint = ShaderMaterial.new()
	paint.shader = costly_shader()
	$Square.material = paint
	VisualServer.force_draw(false)


func stall(kind):
	var start = OS.get_ticks_usec()
	match kind:
		"sleep":
			OS.delay_usec(stall_us)
		"read":
			read_asset(start + stall_us)
		"link":
			link_shader()
		"work":
			plan_routes(start + stall_us)
		"worker":
			orders.post()
			results.wait()
		"spell":
			move_crowd(start + stall_us * SPELL_SHARE)
	entries.append({"frame": BOOT_PRESENTS + Engine.get_frames_drawn(), "stall": kind,
			"duration_ns": (OS.get_ticks_usec() - start) * 1000})


func _ready():
	for kind in OS.get_environment("GAME_STALLS").split(" "):
		for i in range(SPELL_FRAMES if kind == "spell" else 1):
			stall_at[frames + i] = kind
		frames += GAP_FRAMES
	worker.start(self, "serve")


func _process(_delta):
	if frame in stall_at:
		stall(stall_at[frame])
	rotation = frame / 30.0
	frame += 1
	if frame == frames:
		get_tree().quit()


func _exit_tree():
	working = false
	orders.post()
	worker.wait_to_finish()
	var file = File.new()
	file.open(OS.get_environment("GAME_TRUTH"), File.WRITE)
	file.store_line(to_json({"presents": BOOT_PRESENTS + Engine.get_frames_drawn(),
			"stalls": entries}))
	file.close()
