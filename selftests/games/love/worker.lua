-- SPDX-License-Identifier: MIT
-- A thread that computes until each deadline that it is sent.

require("love.timer")
local orders, results = ...

local function bake_lights(deadline)
	while love.timer.getTime() < deadline do
		for i = 1, 10000 do math.random() end
	end
end

for deadline in function() return orders:demand() end do
	bake_lights(deadline)
	results:push(true)
end
