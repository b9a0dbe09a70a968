#!lua
-- Accept a request, or say why not. Without the flag allow-oom, a full Redis refuses it before any write.
local receipt, inbox, desk, front, crowd, queued, rate, spent = unpack(KEYS)
local line, id, digest, route, job = unpack(ARGV, 1, 5)
local max_waiting, max_rate, user_bytes, pool_bytes, user_tokens, pool_tokens = unpack(ARGV, 6)
local user = user_of(line)

local known = redis.call('HMGET', receipt, 'digest', 'outcome')
if known[1] then
  if known[1] ~= digest then return {'conflict'} end
  if known[2] then return {'finished', known[2]} end
  -- The repeat may have come another way, and waits for the outcome there.
  if redis.call('HLEN', receipt) < 16 then redis.call('HSET', receipt, 'route:' .. route, '') end
  return {'accepted'}
end

local bytes = redis.call('HMGET', queued, 'bytes:' .. user, 'bytes')
local limit = overspent(spent, user, user_tokens, pool_tokens)
  or (exceeds((redis.call('GET', rate) or 0) + 1, max_rate) and 'rate')
  or (exceeds(redis.call('LLEN', inbox), max_waiting) and 'waiting')
  or (exceeds((bytes[1] or 0) + #job, user_bytes) and 'user_bytes')
  or (exceeds((bytes[2] or 0) + #job, pool_bytes) and 'pool_bytes')
if limit then return {'limited', limit} end

if tonumber(max_rate) > 0 and redis.call('INCR', rate) == 1 then redis.call('EXPIRE', rate, 60) end
count_request(queued, line, 1, #job)
redis.call('HSET', receipt, 'digest', digest, 'route:' .. route, '')
redis.call('HSET', desk, 'job:' .. id, job, 'since:' .. id, now_ms())
redis.call('RPUSH', inbox, id)
-- One ticket for each line is what keeps its requests in order.
if redis.call('HEXISTS', desk, 'ticket') == 0 then
  issue(lane_for(count_lines(queued, line, 1), front, crowd), desk, line)
end
return {'accepted'}
