#!lua flags=allow-oom
-- The outcome is published, so the line moves on. Its new ticket goes behind every other line's.
-- A request that was forgotten while under way stays until its events are erased, and then leaves no receipt.
local tickets, front, crowd, inbox, desk, receipt, queued, journal, rewrite_wish = unpack(KEYS)
local claim, line, id, keep_seconds, events_erased = unpack(ARGV)

local state = redis.call('HMGET', desk, 'claim', 'ticket', 'forgotten:' .. id)
if state[1] ~= claim then return false end
if state[3] and events_erased == '0' then return 'forgotten' end
remove(inbox, desk, queued, line, id)
retire(tickets, state[2])
redis.call('DEL', journal)
if state[3] then
  redis.call('DEL', receipt)
  ask_for_rewrite(rewrite_wish, line, id)
else
  redis.call('EXPIRE', receipt, keep_seconds)
end
if redis.call('EXISTS', inbox) == 1 then
  redis.call('HDEL', desk, 'claim', 'begun', 'attempt', 'crashes', 'committed', 'cancel')
  issue(lane_for(count_lines(queued, line, 0), front, crowd), desk, line)
else
  close(desk, queued, line)
end
return 1
