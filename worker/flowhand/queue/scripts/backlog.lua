#!lua flags=no-writes
-- Returns the turns, the conversations with work, those running, the longest wait in ms, and the dead letters.
local queued, dead = KEYS[1], KEYS[2]
local lines, running, oldest = 0, 0, 0
for n = 3, #KEYS do
  lines = lines + redis.call('XLEN', KEYS[n])
  local group = redis.pcall('XINFO', 'GROUPS', KEYS[n])[1]
  running = running + (group and group[6] or 0)
  -- A ticket's id starts with the time of its issue.
  local first = redis.call('XRANGE', KEYS[n], '(' .. (group and group[8] or '0-0'), '+', 'COUNT', 1)[1]
  if first then oldest = math.max(oldest, now_ms() - first[1]:match('%d+')) end
end
return {tonumber(redis.call('HGET', queued, 'turns')) or 0, lines, running, oldest, redis.call('XLEN', dead)}
