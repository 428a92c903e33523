-- SPDX-License-Identifier: MIT
-- A LÖVE game with planted stalls. ../bin/play starts it, and describes them.

local FRAME_SECONDS = 1 / 60
local GAP_FRAMES = 60
local SPELL_FRAMES = 20
local SPELL_SHARE = 1 / 6
local READ_BYTES = 4 * 1024 * 1024
local SHADER_DEPTH = 11

local now = love.timer.getTime
local stall_seconds = os.getenv("GAME_STALL_MS") / 1000
local orders, results = love.thread.getChannel("orders"), love.thread.getChannel("results")

local function plan_routes(deadline)
	while now() < deadline do
		for _ = 1, 10000 do math.random() end
	end
end

local function move_crowd()
	local deadline = now() + stall_seconds * SPELL_SHARE

	while now() < deadline do
		for _ = 1, 10000 do math.random() end
	end
end

-- Each function calls the one before it twice. So the text is short, and the linker has much to do.
local function costly_shader(seed)
	local text = "float f0(float x) { return sin(x) + 0.5; }\n"

	for i = 1, SHADER_DEPTH do
		text = text .. ("float f%d(float x) { return f%d(f%d(x)); }\n"):format(i, i - 1, i - 1)
	end
	return text .. ("vec4 effect(vec4 c, Image t, vec2 u, vec2 p) { return c * f%d(%d.0); }")
		:format(SHADER_DEPTH, seed)
end

local stalls = {work = plan_routes, spell = move_crowd}

function stalls.sleep()
	love.timer.sleep(stall_seconds)
end

function stalls.read(deadline)
	local file = assert(io.open(os.getenv("GAME_ASSET"), "rb"))
	local ffi = require("ffi")
	local buffer = love.data.newByteData(READ_BYTES)

	-- Lua's own read would spend as long again on making a string.
	ffi.cdef("size_t fread(void *, size_t, size_t, void *);")
	while now() < deadline do
		if ffi.C.fread(buffer:getFFIPointer(), READ_BYTES, 1, file) == 0 then file:seek("set") end
	end
	file:close()
end

function stalls.link(_, frame)
	love.graphics.newShader(costly_shader(frame))
end

function stalls.worker(deadline)
	orders:push(deadline)
	results:demand()
end

local function draw(frame)
	love.graphics.origin()
	love.graphics.clear(0.1, 0.1, 0.2)
	love.graphics.translate(64, 64)
	love.graphics.rotate(frame / 30)
	love.graphics.rectangle("fill", -30, -30, 60, 60)
	love.graphics.present()
end

local function write_truth(presents, entries)
	local file = assert(io.open(os.getenv("GAME_TRUTH"), "w"))

	file:write('{"presents": ', presents, ', "stalls": [\n', table.concat(entries, ",\n"), "\n]}\n")
	file:close()
end

local function plan()
	local stall_at, frame = {}, GAP_FRAMES

	for name in os.getenv("GAME_STALLS"):gmatch("%S+") do
		for i = 0, name == "spell" and SPELL_FRAMES - 1 or 0 do
			stall_at[frame + i] = name
		end
		frame = frame + GAP_FRAMES
	end
	return stall_at, frame
end

function love.run()
	local stall_at, frames = plan()
	local worker = love.thread.newThread("worker.lua")
	local entries = {}

	worker:start(orders, results)
	for frame = 0, frames - 1 do
		local start, name = now(), stall_at[frame]

		if name then
			stalls[name](start + stall_seconds, frame)
			table.insert(entries, ('{"frame": %d, "stall": "%s", "duration_ns": %.0f}')
				:format(frame, name, (now() - start) * 1e9))
			start = now()
		end
		love.event.pump()
		draw(frame)
		love.timer.sleep(math.max(start + FRAME_SECONDS - now(), 0))
	end
	orders:push(false)
	worker:wait()
	write_truth(frames, entries)
	return function() return 0 end
end
