#!lua flags=allow-oom
-- Start an attempt at a line's first request. From here on, only `claim` may write its outcome.
local tickets, inbox, desk, spent = unpack(KEYS)
local ticket, worker, claim, user, user_tokens, pool_tokens = unpack(ARGV)

if not holds(tickets, ticket, worker) then return false end
local state = redis.call('HMGET', desk, 'ticket', 'claim')
local id = redis.call('LINDEX', inbox, 0)
if state[1] ~= ticket or not id then
  -- Its requests were cancelled while they waited.
  retire(tickets, ticket)
  if state[1] == ticket then redis.call('DEL', desk) end
  return false
end

if state[2] ~= claim then
  -- A claim that was neither released nor handed back belonged to a worker that died or froze.
  if state[2] then redis.call('HINCRBY', desk, 'crashes', 1) end
  redis.call('HINCRBY', desk, 'attempt', 1)
  redis.call('HSET', desk, 'claim', claim)
end
local found = redis.call('HMGET', desk, 'job:' .. id, 'since:' .. id, 'attempt', 'crashes', 'committed', 'cancel')
found[7] = overspent(spent, user, user_tokens, pool_tokens)
found[8] = now_ms()
return found
