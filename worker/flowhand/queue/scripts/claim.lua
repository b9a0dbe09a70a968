#!lua flags=allow-oom
-- Start an attempt at a line's first request. From here on, only `claim` may write its outcome.
local tickets, inbox, desk, queued, spent = unpack(KEYS)
local ticket, worker, claim, line, suspect_from, user_tokens, pool_tokens = unpack(ARGV)

if not holds(tickets, ticket, worker) then return false end
local state = redis.call('HMGET', desk, 'ticket', 'claim')
local id = redis.call('LINDEX', inbox, 0)
if state[1] ~= ticket or not id then
  -- Its requests were cancelled while they waited.
  retire(tickets, ticket)
  if state[1] == ticket then close(desk, queued, line) end
  return false
end

if state[2] ~= claim then
  -- An attempt that began, and was neither released nor handed back, had a worker that died or froze.
  if redis.call('HDEL', desk, 'begun') == 1 then redis.call('HINCRBY', desk, 'crashes', 1) end
  redis.call('HINCRBY', desk, 'attempt', 1)
  redis.call('HSET', desk, 'claim', claim)
end
local found = redis.call('HMGET', desk, 'job:' .. id, 'since:' .. id, 'attempt', 'crashes', 'committed', 'cancel')
-- A suspect waits to run apart from other suspects. A crash meanwhile is not held against it.
if tonumber(found[4] or 0) < tonumber(suspect_from) then redis.call('HSET', desk, 'begun', 1) end
found[7] = overspent(spent, user_of(line), user_tokens, pool_tokens)
found[8] = now_ms()
return found
