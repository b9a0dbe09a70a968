#!lua flags=allow-oom
-- Move proposals on, with the writes that go with that, unless somebody else has moved one since it was read.
-- With a `holder`, that one must also have the deploy lock. Returns whether the move was made.
-- KEYS are the lock, `count` proposals and the keys of the writes. Further ARGV are each proposal's last move,
-- and then for each write: a command, a count and that many arguments.
local move, holder, count = ARGV[1], ARGV[2], tonumber(ARGV[3])

if redis.call('HGET', KEYS[2], 'move') == move then return 1 end
if holder ~= '' and redis.call('GET', KEYS[1]) ~= holder then return 0 end
for n = 1, count do
  if (redis.call('HGET', KEYS[1 + n], 'move') or '') ~= ARGV[3 + n] then return 0 end
end
for n = 1, count do redis.call('HSET', KEYS[1 + n], 'move', move) end
local at = 4 + count
for n = 2 + count, #KEYS do
  local last = at + 1 + ARGV[at + 1]
  redis.call(ARGV[at], KEYS[n], unpack(ARGV, at + 2, last))
  at = last + 1
end
return 1
