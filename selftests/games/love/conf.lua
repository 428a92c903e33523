-- SPDX-License-Identifier: MIT

function love.conf(config)
	config.window.title = "katra's LÖVE game"
	config.window.width = 128
	config.window.height = 128
	config.modules.audio = false
	config.modules.joystick = false
end

-- LÖVE would show the error in its window, and wait for ever.
function love.errorhandler(message)
	io.stderr:write(debug.traceback(tostring(message), 2), "\n")
	os.exit(1)
end
