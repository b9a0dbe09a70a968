#!lua flags=allow-oom
-- Trims some of one user's conversations.
-- KEYS: the user's sessions, then each conversation's history and vectors.
-- ARGV: the oldest id to keep, the retention in milliseconds (0: for ever), the most messages that a
-- conversation holds, then each session id.
local oldest, retention, full = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])

local function expire(key, written)
  if retention == 0 then
    redis.call('PERSIST', key)
  else
    redis.call('PEXPIREAT', key, string.format('%.0f', written + retention))
  end
end

for n = 1, #ARGV - 3 do
  local history, vectors = KEYS[2 * n], KEYS[2 * n + 1]
  local trimmed = redis.call('XTRIM', history, 'MINID', oldest)
  local left = redis.call('XLEN', history)
  if left == 0 then
    redis.call('DEL', history, vectors)
    redis.call('ZREM', KEYS[1], ARGV[n + 3])
  else
    -- A full conversation also loses messages as it is written to.
    if trimmed > 0 or left >= full then
      for _, id in ipairs(redis.call('HKEYS', vectors)) do
        if #redis.call('XRANGE', history, id, id) == 0 then redis.call('HDEL', vectors, id) end
      end
    end
    local written = tonumber(string.match(redis.call('XREVRANGE', history, '+', '-', 'COUNT', 1)[1][1], '%d+'))
    expire(history, written)
    expire(vectors, written)
  end
end
local newest = redis.call('ZRANGE', KEYS[1], -1, -1, 'WITHSCORES')[2]
if newest then expire(KEYS[1], tonumber(newest)) end
