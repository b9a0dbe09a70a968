#!lua flags=allow-oom
-- Take a free lease or extend one's own, or with a time of 0 give it up.
-- Returns whether the caller has it, and the pulse: the time at which a holder last asked for a beat.
-- A lease with a pulse is a hash, and any other a string. Workers of earlier releases read both.
local lease = KEYS[1]
local holder, milliseconds, has_pulse, wish = ARGV[1], ARGV[2], ARGV[3] == '1', ARGV[4]

local function pulse() return has_pulse and redis.call('HGET', lease, 'pulse') end

local current
if has_pulse then current = redis.call('HGET', lease, 'worker') else current = redis.call('GET', lease) end
if current and (current ~= holder or wish == 'if free') then return {0, pulse()} end
if has_pulse then redis.call('HSET', lease, 'worker', holder) else redis.call('SET', lease, holder) end
if wish == 'beat' then redis.call('HSET', lease, 'pulse', table.concat(redis.call('TIME'), '.')) end
redis.call('PEXPIRE', lease, milliseconds)
return {1, pulse()}
