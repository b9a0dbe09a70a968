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

local function user_of(line)
  return line:match('^[^/]*')
end

local function is_call(line)
  return line:find('/.*/') ~= nil
end

local function count(queued, field, change)
  local total = redis.call('HINCRBY', queued, field, change)
  if total <= 0 then redis.call('HDEL', queued, field) end
  return total
end

-- How many lines of this kind its user has under way.
local function count_lines(queued, line, change)
  return count(queued, (is_call(line) and 'calls:' or 'lines:') .. user_of(line), change)
end

local function count_request(queued, line, sign, bytes)
  count(queued, 'bytes:' .. user_of(line), sign * bytes)
  count(queued, 'bytes', sign * bytes)
  if not is_call(line) then count(queued, 'turns', sign) end
end

local function lane_for(lines, front, crowd)
  return lines > 2 and crowd or front
end

local function issue(tickets, desk, line)
  redis.call('HSET', desk, 'ticket', redis.call('XADD', tickets, '*', 'line', line))
end

local function retire(tickets, ticket)
  redis.call('XACK', tickets, GROUP, ticket)
  redis.call('XDEL', tickets, ticket)
end

local function close(desk, queued, line)
  redis.call('DEL', desk)
  count_lines(queued, line, -1)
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
local function remove(inbox, desk, queued, line, id)
  count_request(queued, line, -1, redis.call('HSTRLEN', desk, 'job:' .. id))
  redis.call('LREM', inbox, 1, id)
  redis.call('HDEL', desk, 'job:' .. id, 'since:' .. id, 'forgotten:' .. id)
end

-- As store/wish.lua does it, for a request whose text has only now left the queue.
local function ask_for_rewrite(wish, line, id)
  redis.call('SET', wish, redis.sha1hex(line .. id .. now_ms()), 'EX', 30 * 86400)
end

local function outcome_of(receipt)
  local reply = {redis.call('HGET', receipt, 'outcome')}
  for _, field in ipairs(redis.call('HKEYS', receipt)) do
    if field:sub(1, 6) == 'route:' then table.insert(reply, field:sub(7)) end
  end
  return reply
end
