#!lua flags=allow-oom
-- Take or extend the lease on the ways in. Returns whether this worker has it, and the leader's pulse:
-- the time at which it last said that it was subscribed.
local leader = KEYS[1]
local worker, lease_ms, wish = unpack(ARGV)

local holder = redis.call('HGET', leader, 'worker')
if holder and holder ~= worker then return {0, redis.call('HGET', leader, 'pulse')} end
if wish == 'resign' then
  redis.call('DEL', leader)
  return {0, false}
end
redis.call('HSET', leader, 'worker', worker)
if wish == 'subscribed' then redis.call('HSET', leader, 'pulse', table.concat(redis.call('TIME'), '.')) end
redis.call('PEXPIRE', leader, lease_ms)
return {1, redis.call('HGET', leader, 'pulse')}
