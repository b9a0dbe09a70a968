#!lua flags=allow-oom
-- Move a proposal on, with the writes that go with it, unless somebody else has moved it since it was read.
-- With a `holder`, that one must also have the deploy lock. Returns whether the move was made.
-- Further KEYS are those of the writes. Further ARGV are, for each: a command, a count and that many arguments.
local proposal, lock = KEYS[1], KEYS[2]
local last_move, move, holder = ARGV[1], ARGV[2], ARGV[3]

local current = redis.call('HGET', proposal, 'move') or ''
if current == move then return 1 end
if current ~= last_move or (holder ~= '' and redis.call('GET', lock) ~= holder) then return 0 end
redis.call('HSET', proposal, 'move', move)
local at = 4
for n = 3, #KEYS do
  local last = at + 1 + ARGV[at + 1]
  redis.call(ARGV[at], KEYS[n], unpack(ARGV, at + 2, last))
  at = last + 1
end
return 1
