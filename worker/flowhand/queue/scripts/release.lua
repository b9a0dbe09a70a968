#!lua flags=allow-oom
-- The outcome is published, so the line moves on. Its new ticket goes behind every other line's.
local tickets, front, crowd, inbox, desk, receipt, queued = unpack(KEYS)
local claim, line, id, keep_seconds = unpack(ARGV)

local state = redis.call('HMGET', desk, 'claim', 'ticket')
if state[1] ~= claim then return false end
remove(inbox, desk, queued, line, id)
retire(tickets, state[2])
redis.call('EXPIRE', receipt, keep_seconds)
if redis.call('EXISTS', inbox) == 1 then
  redis.call('HDEL', desk, 'claim', 'begun', 'attempt', 'crashes', 'committed', 'cancel')
  issue(lane_for(count_lines(queued, line, 0), front, crowd), desk, line)
else
  close(desk, queued, line)
end
return 1
