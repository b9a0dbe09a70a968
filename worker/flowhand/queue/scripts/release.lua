#!lua flags=allow-oom
-- The outcome is published, so the line moves on. Its new ticket goes behind every other line's.
local tickets, inbox, desk, receipt, queued = unpack(KEYS)
local claim, line, user, id, keep_seconds = unpack(ARGV)

local state = redis.call('HMGET', desk, 'claim', 'ticket')
if state[1] ~= claim then return false end
remove(inbox, desk, queued, user, id)
retire(tickets, state[2])
redis.call('EXPIRE', receipt, keep_seconds)
if redis.call('EXISTS', inbox) == 1 then
  redis.call('HDEL', desk, 'claim', 'attempt', 'crashes', 'committed', 'cancel')
  issue(tickets, desk, line)
else
  redis.call('DEL', desk)
end
return 1
