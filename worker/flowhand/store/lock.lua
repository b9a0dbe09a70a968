#!lua flags=allow-oom
-- Take a free lock or extend one's own, or with a time of 0 give it up. Returns whether the caller has it.
local lock = KEYS[1]
local holder, milliseconds = unpack(ARGV)

if (redis.call('GET', lock) or holder) ~= holder then return 0 end
if milliseconds == '0' then
  redis.call('DEL', lock)
  return 0
end
redis.call('SET', lock, holder, 'PX', milliseconds)
return 1
