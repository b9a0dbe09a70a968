-- Put in front of every script in this folder.
local GROUP = 'workers'

local function now_ms()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- XCLAIM and XACK check no owner, so the scripts do. An error means that the group is gone.
local function holds(tickets, ticket, worker)
  local pending = redis.pcall('XPENDING', tickets, GROUP, ticket, ticket, 1, worker)
  return not pending.err and #pending == 1
end

local function issue(tickets, desk, line)
  redis.call('HSET', desk, 'ticket', redis.call('XADD', tickets, '*', 'line', line))
end

local function retire(tickets, ticket)
  redis.call('XACK', tickets, GROUP, ticket)
  redis.call('XDEL', tickets, ticket)
end

local function count_bytes(queued, user, change)
  for _, name in ipairs({user, ''}) do
    if redis.call('HINCRBY', queued, name, change) <= 0 then redis.call('HDEL', queued, name) end
  end
end

-- A limit of 0 is none.
local function exceeds(amount, limit)
  return tonumber(limit) > 0 and (tonumber(amount) or 0) > tonumber(limit)
end

local function overspent(spent, user, user_limit, pool_limit)
  local tokens = redis.call('HMGET', spent, user, '')
  if exceeds((tokens[1] or 0) + 1, user_limit) then return 'user_tokens' end
  if exceeds((tokens[2] or 0) + 1, pool_limit) then return 'pool_tokens' end
  return false
end

-- Take a request off its line.
local function remove(inbox, desk, queued, user, id)
  count_bytes(queued, user, 0 - redis.call('HSTRLEN', desk, 'job:' .. id))
  redis.call('LREM', inbox, 1, id)
  redis.call('HDEL', desk, 'job:' .. id, 'since:' .. id)
end

local function outcome_of(receipt)
  local reply = {redis.call('HGET', receipt, 'outcome')}
  for _, field in ipairs(redis.call('HKEYS', receipt)) do
    if field:sub(1, 6) == 'route:' then table.insert(reply, field:sub(7)) end
  end
  return reply
end
