#!lua flags=allow-oom
-- Store a request's one outcome together with its writes, such as its history. Returns the outcome that counts.
-- Further KEYS are those of the writes. Further ARGV are, for each: whether it is forgettable, a command,
-- a count and that many arguments.
local desk, receipt = KEYS[1], KEYS[2]
local claim, outcome, id = ARGV[1], ARGV[2], ARGV[3]

local state = redis.call('HMGET', desk, 'claim', 'committed', 'forgotten:' .. id)
if state[1] ~= claim then return false end
if not state[2] then
  redis.call('HSET', desk, 'committed', 1)
  redis.call('HSET', receipt, 'outcome', outcome)
  local at = 4
  for n = 3, #KEYS do
    local last = at + 2 + ARGV[at + 2]
    if not (state[3] and ARGV[at] == '1') then redis.call(ARGV[at + 1], KEYS[n], unpack(ARGV, at + 3, last)) end
    at = last + 1
  end
end
return outcome_of(receipt)
