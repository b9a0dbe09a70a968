#!lua
-- Store a batch of what the watcher heard. Returns how many topics there are, or -1 if another watches now.
-- Further KEYS are the history of each change's topic. Further ARGV are, for each: a kind, the topic,
-- how many milliseconds ago it arrived, and its content.
local watch, heard, live, retained, announced = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local watcher, batch, subscribed_ago, dropped = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local most_earlier, most_topics = tonumber(ARGV[5]), tonumber(ARGV[6])
local HISTORY_BYTES, HISTORY_SECONDS, KEPT_SECONDS, ANNOUNCED_BYTES = 4096, 86400, 7 * 86400, 8 * 2 ^ 20
local STRETCH_MS = 10000

local holder, last_batch = unpack(redis.call('HMGET', watch, 'watcher', 'batch'))
if holder ~= watcher then return -1 end
if last_batch == batch then return redis.call('ZCARD', heard) end

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local function ago(ms) return string.format('%.0f', now - ms) end
local renamed = false

local function hear(topic, ms)
  if redis.call('ZADD', heard, ms, topic) == 1 then renamed = true end
end

local function forget(topic, history)
  if redis.call('ZREM', heard, topic) == 1 then renamed = true end
  redis.call('HDEL', live, topic)
  redis.call('HDEL', retained, topic)
  redis.call('DEL', history)
end

local function remember(history, reading)
  redis.call('LPUSH', history, reading)
  local bytes = 0
  for n, earlier in ipairs(redis.call('LRANGE', history, 0, -1)) do
    bytes = bytes + #earlier
    if n > most_earlier or (n > 1 and bytes > HISTORY_BYTES) then
      redis.call('LTRIM', history, 0, n - 2)
      break
    end
  end
  redis.call('EXPIRE', history, HISTORY_SECONDS)
end

local function content_of(reading) return reading and string.match(reading, '^%d+ (.*)') end

local function announce(topic, content)
  local before = redis.call('HGET', announced, topic) or ''
  if content == before then return end
  local growth = #content - #before
  local is_full = (redis.call('HGET', watch, 'announced_bytes') or 0) + growth > ANNOUNCED_BYTES
    or (before == '' and redis.call('HLEN', announced) >= most_topics)
  if is_full then
    dropped = dropped + 1
    return
  end
  if content == '' then redis.call('HDEL', announced, topic) else redis.call('HSET', announced, topic, content) end
  redis.call('HINCRBY', watch, 'announced_bytes', growth)
  redis.call('HSET', watch, 'announced', batch)
end

for n = 6, #KEYS do
  local at = 4 * n - 17
  local history, kind, topic, ms, content = KEYS[n], ARGV[at], ARGV[at + 1], ago(ARGV[at + 2]), ARGV[at + 3]
  if kind == 'live' then
    local before = redis.call('HGET', live, topic)
    if before then remember(history, before) end
    redis.call('HSET', live, topic, ms .. ' ' .. content)
    hear(topic, ms)
  elseif kind == 'retained' then
    -- Each subscription brings it again, which is no sign of life.
    if content_of(redis.call('HGET', live, topic)) == content then
      redis.call('HDEL', retained, topic)
    elseif content_of(redis.call('HGET', retained, topic)) ~= content then
      redis.call('HSET', retained, topic, ms .. ' ' .. content)
      hear(topic, ms)
    end
  elseif kind == 'announced' then
    announce(topic, content)
  elseif kind == 'unretained' and redis.call('HEXISTS', live, topic) == 1 then
    redis.call('HDEL', retained, topic)
  else
    forget(topic, history)
  end
end

redis.call('HSET', watch, 'batch', batch, 'pulse', subscribed_ago == '' and 0 or ago(0))
if subscribed_ago ~= '' then
  local since = ago(subscribed_ago)
  local began, ended = unpack(redis.call('HMGET', watch, 'since', 'last'))
  -- A new stretch of watching. What the one before it saw of silences still holds.
  if ended and since - ended > 0 and ended - began > STRETCH_MS then
    redis.call('HSET', watch, 'earlier_since', began, 'earlier_until', ended)
  end
  redis.call('HSET', watch, 'since', since, 'last', ago(0))
end
if renamed then redis.call('HSET', watch, 'topics', batch) end
if dropped > 0 then redis.call('HSET', watch, 'overflowed', ago(0)) end
for n = 1, 5 do redis.call('EXPIRE', KEYS[n], KEPT_SECONDS) end
return redis.call('ZCARD', heard)
